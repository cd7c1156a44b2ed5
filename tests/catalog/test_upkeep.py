"""Forgetting, backing up, and finding the catalog."""

import json
from datetime import date

import msgspec
import pytest
from msgspec import inspect
from msgspec.structs import replace

from airflow_lineage_provider.catalog import DEFAULT_TARGET, Catalog, import_file
from airflow_lineage_provider.model import DatasetId, Job, LineageSource, keys
from airflow_lineage_provider.model.history import DayCoverage
from tests.ingest.process_events.events import event, write_lines
from tests.support import shop
from tests.support.catalog import export
from tests.support.mappings import row
from tests.support.observed import START, seen, table

REPORTED = {"dag": "draft", "task": "load", "status": "missing", "owners": ["ann"], "line": 3}


@pytest.fixture
def catalog(catalog_location):
    with Catalog(catalog_location, create=True) as catalog:
        yield catalog


@pytest.fixture
def forget(cli, catalog):
    return lambda *names: cli("catalog", "forget", *names, "--catalog", catalog.location)


def restored(catalog, folder):
    (folder / "backup.json").write_text(json.dumps(export(catalog)))
    copy = Catalog.in_memory()
    import_file(copy, folder / "backup.json")
    return copy


def test_a_name_in_two_namespaces_must_be_chosen(catalog, forget):
    run = seen(1)
    catalog.observed.record([run, replace(run, job=replace(run.job, namespace="staging")), seen(1, task="x")])
    refused = forget("--job", "orders.x", "--job", "orders.load")
    assert (refused.code, len(catalog.graph().tasks())) == (2, 3)
    assert all(part in refused.err for part in ("'default' and 'staging'", "--namespace"))
    assert forget("--job", "orders.load", "--namespace", "staging").code == 0
    assert [job.namespace for job in catalog.graph().tasks()] == ["default", "default"]


def test_every_repeated_name_is_forgotten(catalog, forget):
    catalog.observed.record([seen(1, dag=dag) for dag in "abcde"])
    names = ("--dag=a", "--dag=b", "--dag=a", "--job=a.load", "--job=c.load", "--job=d.load")
    assert forget(*names).out == "Forgot 4 jobs.\n"
    assert [job.dag for job in catalog.graph().tasks()] == ["e"]


def test_a_dag_that_only_a_report_knows_is_backed_up_and_forgotten(catalog, forget, tmp_path):
    days = [DayCoverage(date(2025, 3, 1), "draft", 1, 0, 0)]
    catalog.coverage.store_days(days)
    catalog.coverage.store_tasks("reports.daily", START, [REPORTED])
    with restored(catalog, tmp_path) as copy:
        assert copy.coverage.tasks(None) == catalog.coverage.tasks(None) != []
        copy.coverage.store_tasks("reports.daily", START, [])
        assert copy.coverage.tasks(None) == []
    assert forget("--dag=draft").code == 0
    assert (catalog.coverage.tasks(None), catalog.coverage.days()) == ([], days)


@pytest.mark.parametrize("targets", [[DEFAULT_TARGET], ["first", "second"]])
def test_a_backup_keeps_which_targets_nothing_uses(catalog, tmp_path, targets):
    with catalog.unit_of_work(LineageSource("sheet")):
        queues = [catalog.outbox("sheet").add(name, False) for name in targets]
    catalog.outbox("sheet").note_used(queues[1:])
    with restored(catalog, tmp_path) as copy:
        assert [each.idle for each in copy.backlogs()] == [targets[:1]]


def filled(kind):
    """A value of the type in which no field has its default."""
    match kind:
        case inspect.StructType() if kind.cls is DatasetId:
            return table("a")
        case inspect.StructType():
            return kind.cls(**{field.name: filled(field.type) for field in kind.fields})
        case inspect.UnionType():
            return filled(kind.types[0])
        case inspect.LiteralType():
            return kind.values[-1]
        case inspect.CollectionType():
            return (filled(kind.item_type),)
        case inspect.TupleType():
            return tuple(map(filled, kind.item_types))
        case inspect.DictType():
            return {"key": filled(kind.value_type)}
    return {inspect.BoolType: True, inspect.IntType: 7, inspect.DateTimeType: START}.get(type(kind), "text")


def test_a_backup_keeps_every_field_of_a_job(catalog, tmp_path):
    job = replace(filled(inspect.type_info(Job)), origin="task", source=None)
    assert len(msgspec.to_builtins(job)) == len(Job.__struct_fields__) - 1
    catalog.observed.record([replace(seen(1), job=job)])
    shop.store(catalog, [replace(job, origin=None, namespace=None, dag=None, task=None)])

    def stored(each):
        reader = each.graph()
        return [reader.job(at) for at in reader.some_jobs(9)], each.observed.histories([keys.job_key(job.id)])

    with restored(catalog, tmp_path) as copy:
        assert stored(copy) == stored(catalog)
        assert len(stored(copy)[0]) == 2


@pytest.mark.parametrize(
    ("executor", "code"),
    [
        ("LocalExecutor", 0),
        ("one:airflow.executors.local_executor.LocalExecutor", 0),
        ("CeleryExecutor", 2),
        ("LocalExecutor, KubernetesExecutor", 2),
        ("LocalExecutor;sales=airflow.providers.edge3.executors.EdgeExecutor", 2),
    ],
)
def test_the_default_file_is_refused_where_tasks_span_machines(load, cli, monkeypatch, executor, code):
    monkeypatch.setenv("AIRFLOW_HOME", str(load.folder))
    monkeypatch.setenv("AIRFLOW__CORE__EXECUTOR", executor)
    default, sent = load.folder / "lineage_catalog.db", ("--events", load.events_file)
    for command in (
        ("load", load.write([row("a", "b")]), "--instance-id=etl", *sent),
        ("receive", write_lines(load.folder / "in.jsonl", [event()]), *sent),
    ):
        result = cli(*command)
        assert (result.code, "catalog_conn_id" in result.err, default.exists()) == (code, code > 0, not code)
        assert cli(*command, "--catalog", load.catalog).code == 0
