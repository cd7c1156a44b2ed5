"""Tasks that their DAG no longer has."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from airflow_lineage_provider.api.known_tasks import known_tasks, store_report
from airflow_lineage_provider.catalog import Catalog, import_file
from airflow_lineage_provider.check.coverage import Coverage
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import keys
from tests.support.catalog import export
from tests.support.observed import START, seen, table


@pytest.fixture
def catalog(catalog_location):
    with Catalog(catalog_location, create=True) as catalog:
        mapped = [seen(1, f"in{n}", f"out{n}", faults=f"out{n}", map_index=n, map_length=2) for n in range(2)]
        catalog.observed.record([*mapped, seen(1, writes="kept", task="other"), seen(1, dag="stock")])
        reported = {"dag": "orders", "task": "draft", "status": "missing", "owners": []}
        catalog.coverage.store_tasks("report", START, [reported])
        yield catalog


def soon(minutes=1):
    return datetime.now(UTC) + timedelta(minutes=minutes)


def names(catalog):
    return [job.name for job in catalog.graph().tasks()] + [
        row.task_id for row in catalog.coverage.tasks(None)
    ]


def test_a_task_leaves_with_all_that_is_known_of_it_and_comes_back_whole(catalog):
    before = export(catalog)
    catalog.gone.update({"orders": ["other"]}, "default", soon())
    assert (names(catalog), catalog.findings.read()) == (["orders.other", "stock.load"], [])
    assert catalog.graph().names.matching("", 0, 9) == [table("kept")]
    catalog.gone.update({"orders": ["other", "load", "draft"], "stock": ["load"]}, "default", soon(2))
    assert (export(catalog), catalog.gone.tasks({})) == (before, set())
    catalog.observed.record([seen(2, "in0", "new", map_index=0, map_length=1)])
    assert catalog.graph().names.matching("out", 0, 9) == []


def test_an_older_list_of_tasks_changes_nothing(catalog):
    before = names(catalog)
    catalog.gone.update({"orders": []}, "default", START - timedelta(1))
    assert names(catalog) == before
    catalog.gone.update({"orders": []}, "default", soon(2))
    catalog.gone.update({"orders": ["load", "draft"]}, "default", soon())
    assert names(catalog) == ["stock.load"]


def test_another_airflows_task_stays_and_nothing_is_written_without_a_change(catalog):
    run = seen(1)
    catalog.observed.record([replace(run, job=replace(run.job, namespace="staging"))])
    catalog.gone.update({"orders": []}, "default", soon())
    writes = catalog.database.writes
    catalog.gone.update({"orders": []}, "default", soon())
    assert catalog.database.writes == writes
    assert [job.namespace for job in catalog.graph(["orders"]).tasks()] == ["staging"]


def test_two_airflows_with_one_dag_id_do_not_disturb_each_other(catalog):
    run = seen(1, "theirs", task="other")
    catalog.observed.record([replace(run, job=replace(run.job, namespace="staging"))])
    theirs = {"dag": "orders", "task": "trial", "status": "missing", "owners": []}
    catalog.coverage.store_tasks("report", START, [theirs], namespace="staging")
    before = export(catalog)
    assert sorted(row.task_id for row in catalog.coverage.tasks(None)) == ["draft", "trial"]

    def follow(minute, ours, theirs):
        catalog.gone.update({"orders": ours.split()}, "default", soon(minute))
        catalog.gone.update({"orders": theirs.split()}, "staging", soon(minute))
        return [job.namespace for job in catalog.graph().tasks() if job.task == "other"]

    assert (follow(1, "load other draft", "other trial"), export(catalog)) == (["default", "staging"], before)
    assert follow(2, "load draft", "other trial") == ["staging"]
    writes = catalog.database.writes
    assert (follow(3, "load draft", "other trial"), catalog.database.writes) == (["staging"], writes)
    assert follow(4, "load draft", "trial") == []
    assert follow(5, "load other draft", "trial") == ["default"]
    assert (follow(6, "load other draft", "other trial"), export(catalog)) == (["default", "staging"], before)


def test_a_task_that_has_run_again_keeps_that_run(catalog):
    catalog.gone.update({"orders": []}, "default", soon())
    catalog.observed.record([seen(2, writes="new", task="other")])
    catalog.gone.update({"orders": ["other"]}, "default", soon(2))
    assert [job.outputs for job in catalog.graph(["orders"]).tasks()] == [(table("new"),)]


def test_what_has_gone_is_forgotten_on_request_or_in_time(catalog):
    catalog.gone.update({"stock": []}, "default", soon())
    assert catalog.forget(dags=["stock"])["results"] == 1
    catalog.gone.update({"orders": ["other", "draft"]}, "default", soon())
    catalog.gone.update({"orders": ["draft"]}, "default", soon(401 * 24 * 60))
    assert catalog.gone.tasks({}) == {("orders", "other")}


@pytest.mark.parametrize("state", ["failed", "skipped", "success"])
def test_a_task_that_comes_back_by_running_one_index_keeps_the_others(catalog, state):
    catalog.gone.update({"orders": ["other"]}, "default", soon())
    catalog.observed.record([seen(2, state=state, map_index=0, map_length=2)])
    catalog.gone.update({"orders": ["other", "load"]}, "default", soon(2))
    assert catalog.graph(["orders"]).tasks()[0].outputs == (table("out0"), table("out1"))
    assert len(catalog.findings.read()) == 2


def test_a_cleared_run_of_a_task_that_has_gone_erases_nothing(catalog):
    catalog.gone.update({"orders": ["load"]}, "default", soon())
    catalog.observed.record([seen(2, state="failed", task="other")])
    catalog.gone.update({"orders": ["load"]}, "default", soon(2))
    assert names(catalog) == ["orders.load", "stock.load"]
    catalog.gone.update({"orders": ["other"]}, "default", soon(3))
    assert [job.outputs for job in catalog.graph(["orders"]).tasks()] == [(table("kept"),)]


def test_on_postgresql_a_task_waits_for_its_own_recording_and_for_no_load(postgres_url):
    with Catalog(postgres_url, create=True) as other, Catalog(postgres_url, wait=0.05) as catalog:
        catalog.observed.record([seen(1)])
        with other.database.writing_jobs([keys.job_key(seen(1).job.id)]), pytest.raises(LineageError):
            catalog.gone.update({"orders": []}, "default", soon())
        with other.transaction():
            catalog.gone.update({"orders": []}, "default", soon())
        assert names(catalog) == []


def test_a_backup_keeps_what_is_set_aside(catalog, tmp_path):
    before = export(catalog)["jobs"]
    catalog.gone.update({"orders": ["other"]}, "default", soon())
    (file := tmp_path / "backup.json").write_text(json.dumps(export(catalog)))
    with Catalog.in_memory() as copy:
        import_file(copy, file)
        assert (names(copy), export(copy)) == (["orders.other", "stock.load"], export(catalog))
        copy.gone.update({"orders": ["other", "load"]}, "default", soon(2))
        assert export(copy)["jobs"] == before
        import_file(copy, file)
        assert export(copy)["jobs"] == before


def test_a_task_that_only_its_runs_told_of_leaves_the_coverage_when_it_is_forgotten(catalog):
    store_report(catalog, "daily", None, Coverage([]), soon())
    catalog.forget(jobs=["orders.other"])
    left = [each.task.job.name for each in known_tasks(catalog).tasks()]
    assert left == ["orders.draft", "orders.load", "stock.load"]
