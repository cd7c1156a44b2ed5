"""What the commands say of tasks that they see in part, and of runs that the files have outlived."""

import pytest
from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.dagbag import read_dags
from airflow_lineage_provider.events.reader import read_job
from tests.support.observed import seen
from tests.support.observed import table as recorded
from tests.team.test_diff import CATALOG, broken

RUNS = ("--catalog", "runs.db")


def sql(name, text, conn_id="warehouse"):
    return f"Sql(task_id={name!r}, conn_id={conn_id!r}, sql={text!r})\n"


def record(*runs, known_by=()):
    with Catalog("runs.db", create=True) as catalog:
        catalog.observed.record([replace(each, job=replace(each.job, known_by=known_by)) for each in runs])


def test_a_changed_task_is_unknown_with_what_its_last_run_wrote(cli, dag):
    record(seen(1, writes="a", dag="d", task="w"), seen(1, reads="a", dag="far"))
    body = "def helper(): return {}\ndef body(): return helper()\ntask(task_id={!r})(body)()"
    before = dag(body.format(1, "w"), "before")
    sides = before, dag(body.format(2, "w"), "after")
    assert cli("diff", *sides, *RUNS, "--fail-on=breaking").code == 0
    result = cli("diff", *sides, *RUNS, "--fail-on=unknown", "--format=json")
    (note,) = result.json["unknown"]
    assert result.code == 1
    assert note.startswith("d.w changed")
    assert note.endswith(f"wrote {recorded('a')}, which is read by far.load.")
    assert cli("diff", before, dag(body.format(1, "renamed"), "after"), *RUNS, "--fail-on=unknown").code == 0
    gone = cli("diff", before, dag("pass", "after"), *RUNS, "--format=json")
    assert broken(gone.json) == [("shop.public.a", None, ["far.load"])]


def test_a_task_that_left_the_files_is_no_writer_and_no_reader(cli, dag):
    record(seen(1, reads="z", writes="a", dag="d", task="old"), seen(1, reads="a", dag="far"))
    writer = f'Task(task_id="w", outlets=[Dataset(*{tuple(recorded("a"))})])'
    found = cli("diff", dag(writer, "before"), dag('Task(task_id="w")', "after"), *RUNS, "--format=json").json
    assert broken(found) == [("shop.public.a", None, ["far.load"])]
    found = cli("impact", "public.z", "--dags", "after", *RUNS, "--format=json").json
    assert (found["jobs"], found["unseen_tasks"]) == ([], 1)


def test_a_dag_that_is_scheduled_on_an_asset_reads_it(cli, dag):
    asset, start = 'Asset("s3://lake/sales")', '__import__("datetime").datetime(2025, 1, 1)'
    for folder, outlets in (("before", asset), ("after", 'datasets.s3(bucket="lake", key="sales")')):
        dag(f'Task(task_id="w", outlets=[{outlets}])', folder)
        dag('Task(task_id="r")', folder, "waiting", f'schedule={asset} | Asset("other"), start_date={start}')
    found = cli("diff", "before", "after", "--format=json").json
    assert broken(found) == [("s3://lake/sales", None, ["waiting"])]
    found = cli("impact", "s3://lake/sales", "--dags", "before", "--format=json").json
    assert [each["name"] for each in found["jobs"]] == ["waiting"]


def test_impact_passes_through_a_table_that_is_updated_from_itself(cli, dag):
    tasks = {
        "update": "UPDATE a SET y = x",
        "copy": "INSERT INTO b (y) SELECT y FROM a",
        "names": "INSERT INTO c (k) SELECT k FROM (SELECT k, x FROM a) s",
        "selects": "SELECT max(y) FROM b",
        "counts": "SELECT count(k) FROM a",
    }
    folder = dag("".join(sql(*each) for each in tasks.items()))
    found = cli("impact", "a", "--column=x", "--dags", folder, "--format=json").json
    assert {each["name"] for each in found["jobs"]} == {"d.update", "d.copy", "d.names", "d.selects"}
    assert [each["name"] for each in found["datasets"]] == ["b"]


@pytest.mark.parametrize(("integration", "is_partial"), [("DBT", True), ("SPARK", False)])
def test_the_column_lineage_of_dbts_events_may_be_partial(integration, is_partial):
    output = {"namespace": "n", "name": "t", "facets": {"columnLineage": {"fields": {}}}}
    job = {"name": "j", "facets": {"jobType": {"integration": integration}}}
    assert read_job({"job": job, "outputs": [output]}).has_column_gaps is is_partial


def test_columns_flow_from_task_to_task_and_from_file_to_file(dag):
    dag(
        sql("c", "CREATE TABLE c AS SELECT * FROM b") + sql("b", "CREATE TABLE b AS SELECT * FROM a"),
        name="two",
    )
    dag(
        sql("a", "CREATE TABLE a AS SELECT x, y FROM raw") + sql("d", "CREATE TABLE d AS TABLE c"), name="one"
    )
    twice = sql("e1", "CREATE TABLE e (x int)") + sql("e2", "CREATE TABLE e (y int)")
    folder = dag(twice + sql("f", "CREATE TABLE f AS SELECT * FROM e"))
    edges = {each.job.task: each.declared.columns for each in read_dags(folder).tasks}
    assert [(edge.source.name, edge.source_column) for edge in edges["d"]] == [("c", "x"), ("c", "y")]
    assert edges["f"] == ()


def test_check_and_coverage_fail_what_is_broken_and_nothing_else(cli, dag):
    wrong = {
        "connection": ("SELECT 1 FROM raw.orders", "warehuose"),
        "database": ("SELECT 1 FROM shpo.raw.orders_{{ ds_nodash }}",),
        "branch": ("SELECT 1 FROM {% if ds > '2' %}raw.nope{% else %}raw.orders{% endif %}",),
        "created_elsewhere": ("CREATE TABLE shpo.mart.next AS SELECT 1 AS id",),
    }
    right = {
        "make": ("CREATE TABLE mart.next AS SELECT 1 AS id",),
        "read": ("SELECT id FROM mart.next",),
        "dated": ("SELECT 1 FROM raw.orders_{{ ds_nodash }}",),
        "system": ("SELECT 1 FROM information_schema.tables, pg_class",),
        "other_connection": ("SELECT 1 FROM raw.orders", "crm"),
    }
    for name, tasks in (("right", right), ("wrong", wrong)):
        dag("".join(sql(task, *given) for task, given in tasks.items()), name=name)
        assert cli("check", "--dags", "mine", *CATALOG).code == (name == "wrong")
    found = cli("coverage", "--dags", "mine", *CATALOG, "--format=json").json["tasks"]
    assert {each["task"] for each in found if each["status"] == "broken"} == set(wrong)
    cli("check", "--dags", "mine", *CATALOG, "--write-baseline", "known.jsonl")
    gate = ("check", "--dags", "mine", *CATALOG, "--baseline", "known.jsonl")
    renamed = "".join(sql(f"new_{task}", *given) for task, given in wrong.items())
    dag(renamed, name="wrong")
    assert cli(*gate).code == 0
    for task, given in wrong.items():
        dag(renamed + sql(f"second_{task}", *given), name="wrong")
        assert cli(*gate).code == 1


@pytest.mark.parametrize(("way", "status"), [("declared", "missing"), ("capture", "unverified")])
def test_a_run_does_not_stand_in_for_declarations_that_were_removed(cli, dag, way, status):
    record(seen(1, writes="a", dag="d", task="w"), known_by=(way,))
    (found,) = cli("coverage", "--dags", dag('Task(task_id="w")'), *RUNS, "--format=json").json["tasks"]
    assert found["status"] == status
