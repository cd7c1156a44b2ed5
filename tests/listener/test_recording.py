"""What the listener records in real Airflow, and what it does when the catalog is not to be had."""

import json
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.compat import DAG, BaseOperator
from airflow_lineage_provider.listener.recording import TaskRecording
from airflow_lineage_provider.listener.task_check import TaskCheck
from tests.support.catalog import export
from tests.support.observed import short

FILE = Path(__file__).with_name("dags") / "recorded.py"
LINEAGE = {"declared": "orders>revenue", "fails": ">", "mapped": ">part0,part1", "silent": ">"}


def recorded(location):
    with Catalog(location) as catalog:
        return {job["task"]: job for job in export(catalog)["jobs"]}


def test_each_task_is_recorded_as_it_was_emitted(airflow, cli):
    location = str(airflow.home / "lineage_catalog.db")
    Catalog(location, create=True).database.close()
    run = airflow.run("recorded", FILE)
    jobs = recorded(location)
    assert {task: short(job) for task, job in jobs.items()} == LINEAGE | {
        "extracted": "revenue>only_at_start"
    }
    assert run.event("extracted", "COMPLETE")["outputs"] == []
    assert [task for task, job in jobs.items() if job["last_run"]["state"] != "success"] == ["fails"]
    assert jobs["declared"]["owners"] == ["ann"]
    assert ["bo"] in [job["owners"] for job in jobs.values()]
    assert jobs["declared"]["outputs"] == [{"namespace": "postgres://db", "name": "shop.mart.revenue"}]
    assert "hunter2" not in json.dumps(jobs)

    tree = cli("catalog", "lineage", "mart.revenue", "--catalog", location).out
    assert "recorded.declared  [task; ann; success" in tree.partition("Downstream")[0]
    assert "recorded.extracted" in tree.partition("Downstream")[2]

    def findings():
        listed = cli("findings", "--catalog", location, "--format", "json").json["findings"]
        return {(each["task"], each["code"], each["count"]) for each in listed}

    before = findings()
    assert {("declared", "missing-port", 1), ("extracted", "credentials", 1)} <= before
    assert cli("catalog", "ingest", airflow.events_file, "--catalog", location).code == 0, run.log
    assert (findings(), recorded(location).keys()) == (before, jobs.keys())

    airflow.run("recorded", FILE.read_text().replace('"postgres://db", ', "DB, "))
    assert findings() == {(task, code, 2) for task, code, _ in before if task != "declared"}


def test_a_tasks_test_inside_a_real_dag_run_changes_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__CATALOG", location := str(tmp_path / "catalog.db"))
    for command, name in ("celery worker", "real"), ("tasks test", "scratch"):
        monkeypatch.setattr("sys.argv", ["airflow", *command.split()])
        task = BaseOperator(
            task_id="load", dag=DAG("orders", schedule=None), outlets=[Dataset("s3://lake", name)]
        )
        instance = SimpleNamespace(
            task=task, run_id="monday", map_index=-1, try_number=1, dag_run=None, get_template_context=dict
        )
        check = TaskCheck(instance, sees_lineage=True)
        check.read_declared()
        TaskRecording(instance, check).record("success")
    assert short(recorded(location)["load"]) == ">real"


def test_declared_datasets_are_recorded_with_no_transport(airflow, postgres_url):
    run = airflow.run(
        "recorded", FILE, AIRFLOW__OPENLINEAGE__TRANSPORT="", AIRFLOW__LINEAGE_PROVIDER__CATALOG=postgres_url
    )
    assert run.events == []
    assert {task: short(job) for task, job in recorded(postgres_url).items()} == LINEAGE | {"extracted": ">"}


@pytest.fixture(params=["locked", "silent", "broken"])
def bad_catalog(request, tmp_path):
    location = str(tmp_path / "catalog.db")
    with (
        Catalog(location, create=True) as catalog,
        catalog.transaction(),
        socket.create_server(("127.0.0.1", 0)) as server,
    ):
        yield {
            "locked": location,
            "silent": f"postgresql://etl:s3cret@127.0.0.1:{server.getsockname()[1]}/lineage",
            "broken": str(tmp_path),
        }[request.param]


def test_a_bad_catalog_costs_neither_the_task_nor_an_event(airflow, bad_catalog):
    source = FILE.read_text().replace("    [declared(), ", "    declared()  # ")
    env = {
        "AIRFLOW__LINEAGE_PROVIDER__CATALOG": bad_catalog,
        "AIRFLOW__LINEAGE_PROVIDER__RECORD_TIMEOUT": "1",
    }
    run = airflow.run("recorded", source, **env)
    assert (run.states, bool(run.event("declared", "COMPLETE"))) == ({"declared": "success"}, True)
    assert "lineage was not recorded" in run.log
    assert "s3cret" not in run.log


@pytest.mark.parametrize(
    ("options", "exists", "records"),
    [
        ({}, False, False),
        ({}, True, True),
        ({"CATALOG_CONN_ID": "a"}, False, True),
        ({"RECORD": "False"}, True, False),
        ({"RECORD": "True"}, False, True),
    ],
)
def test_when_it_records(monkeypatch, tmp_path, options, exists, records):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    for name, value in options.items():
        monkeypatch.setenv(f"AIRFLOW__LINEAGE_PROVIDER__{name}", value)
    if exists:
        settings.default_catalog().touch()
    assert settings.records_tasks() is records
