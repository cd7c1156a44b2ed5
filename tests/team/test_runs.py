"""What a run has shown holds until its task changes."""

from runpy import run_path

import pytest
from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.compat import DAG, find, task
from airflow_lineage_provider.extraction.fingerprint import with_fingerprint
from airflow_lineage_provider.model import Job
from tests.support.observed import seen, table

TASKS = """
import os
URL, writer = os.environ["TEST_RUNS_URL"], lambda name: Task(task_id="w", outlets=[table_of(name)])
table_of = lambda name: Dataset({namespace!r}, "shop.public." + name)
writer({written!r})
@task(params={{"day": 1}})
def work(sql):{comment}
    print(URL, sql, {code})
work("{{% include 'part.sql' %}}")
"""


@pytest.fixture
def version(dag, legacy):
    def write(folder, code=1, comment="", part="SELECT 1", written="a"):
        dag(TASKS.format(namespace=table("a").namespace, code=code, comment=comment, written=written), folder)
        (legacy / folder / "part.sql").write_text(part)
        return folder

    return write


@pytest.fixture
def ran(version, legacy, monkeypatch):
    """A run in another folder, with a real value for the file's stand-in, rendered and with other params."""
    with monkeypatch.context() as patch:
        patch.setenv("TEST_RUNS_URL", "real")
        bag = find("airflow.dag_processing.dagbag:DagBag", "airflow.models.dagbag:DagBag")
        [made] = bag("", collect_dags=False).process_file(str(legacy / version("deployed") / "d.py"))
    running = made.get_task("work").prepare_for_execution()
    running.op_args, running.params["day"] = ["rendered"], 2
    run = seen(1, "a", "b", dag="d", task="work")
    job = with_fingerprint(replace(run.job, known_by=("capture",)), running, is_running=True)
    with Catalog("catalog.db", create=True) as catalog:
        catalog.observed.record([replace(run, job=job)])
    return "--catalog", "catalog.db", "--format", "json"


def work(cli, folder, ran):
    return next(
        each for each in cli("coverage", "--dags", folder, *ran).json["tasks"] if each["task"] == "work"
    )


def test_a_run_completes_its_task_whatever_its_comments(cli, version, ran):
    folder = version("now", comment="  # a remark\n")
    found = work(cli, folder, ran)
    assert (found["status"], found["known_by"], found["gaps"]) == ("unverified", ["capture"], [])
    impact = cli("impact", table("a").name, "--dags", folder, *ran).json
    assert ([each["name"] for each in impact["datasets"]], impact["warnings"]) == ([table("b").name], [])
    assert cli("diff", folder, version("next", written="other"), *ran).json["breaking"]


@pytest.mark.parametrize("change", [{"code": 2}, {"part": "SELECT 2"}])
def test_after_a_change_it_is_only_last_seen(cli, version, ran, change):
    folder = version("now", **change)
    found = work(cli, folder, ran)
    assert (found["status"], found["outputs"], found["next_step"]) == ("missing", [], "let it run again")
    assert found["reason"] == f"it has changed since it was last seen to use {table('b')}, {table('a')}"
    impact = cli("impact", table("a").name, "--dags", folder, *ran).json
    assert (impact["datasets"], "last seen" in str(impact["warnings"])) == ([], True)
    diff = cli("diff", folder, version("next", written="other", **change), *ran).json
    assert (diff["breaking"], "last seen" in str(diff["unknown"])) == ([], True)


def test_capture_is_the_next_step_for_the_tasks_that_it_would_see(cli, dag):
    tasks = """
        class Own(Task):
            def execute(self, context): ...
        Own(task_id="own"), Task(task_id="other"), task(task_id="python")(lambda: 1)()
    """
    steps = {
        each["task"]: each["next_step"]
        for each in cli("coverage", "--dags", dag(tasks), "--format", "json").json["tasks"]
    }
    assert {name for name, step in steps.items() if "lineage_capture" in step} == {"own", "python"}


def test_the_fingerprint_covers_the_values_that_a_function_takes_from_around_it():
    def fingerprint(table="a", key="a", column="a", helper=lambda: "a"):
        tables = {"orders": {"key": key, "steps": [fingerprint]}}

        def load(column=column):
            return table, tables, helper()

        with DAG("d", schedule=None):
            return with_fingerprint(Job("", (), ()), task(load)().operator).fingerprint

    def other():
        return "b"

    changes = [{}, {}, {"table": "b"}, {"key": "b"}, {"column": "b"}, {"helper": other}]
    first, again, *changed = (fingerprint(**each) for each in changes)
    assert [each == first for each in (again, *changed)] == [True, *[False] * 4]


def test_a_callable_object_counts_with_its_state():
    class Load:
        def __init__(self, table):
            self.table = table

        def __call__(self): ...

    def fingerprint(table):
        with DAG("d", schedule=None):
            return with_fingerprint(
                Job("", (), ()), task(lambda _: 1, task_id="t")(Load(table)).operator
            ).fingerprint

    assert fingerprint("a") == fingerprint("a") != fingerprint("b")


def test_a_folder_that_the_code_spells_out_counts_alike_where_it_is_deployed(tmp_path):
    source = f"""
from airflow_lineage_provider.compat import DAG, task
def load(folder): return "{tmp_path}/deployed/data"
with DAG("d", schedule=None):
    made = task(load)(__file__).operator
"""
    found = set()
    for name in ("deployed", "checkout"):
        (file := tmp_path / name / "dags/d.py").parent.mkdir(parents=True)
        file.write_text(source)
        found.add(with_fingerprint(Job("", (), ()), run_path(str(file))["made"]).fingerprint)
    assert len(found) == 1


def test_a_number_or_an_object_counts_as_it_is_written(tmp_path, monkeypatch):
    def fingerprint(number, line, size):
        monkeypatch.setenv("TEST_RUNS_SIZE", size)
        source = f"import os\n{line}\nSIZE = int(os.environ['TEST_RUNS_SIZE'])\ndef load(): return YEAR, SIZE"
        (file := tmp_path / f"{number}.py").write_text(source)
        with DAG("d", schedule=None):
            return with_fingerprint(Job("", (), ()), task(run_path(str(file))["load"])().operator).fingerprint

    versions = [("YEAR = 1", "1"), ("YEAR = 1  # a remark", "2"), ("YEAR = 2", "1")]
    first, same, changed = (fingerprint(number, *each) for number, each in enumerate(versions))
    assert first == same != changed
