"""Many tasks under a real scheduler, on two Celery workers that compete with other work for every core.

`--celery-tasks 200` gives the full size.
"""

import json
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from airflow_lineage_provider.catalog import Catalog
from tests.support.airflow import Airflow
from tests.support.api_server import api_server
from tests.support.backend import FakeBackend, serving
from tests.support.catalog import export
from tests.support.postgres import sql
from tests.support.scheduler import Deployment
from tests.support.secrets import LEAKY_CONF, LEAKY_DAG
from tests.support.services import free_port, listening, running, unavailable, wait_for

pytestmark = [pytest.mark.newest, pytest.mark.timeout(3600)]

WORKERS = ("one", "two")
DAG = """
from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, task

with DAG("many", schedule=None):
    for number in range(COUNT):
        task(task_id=f"t{number}", outlets=[datasets.s3(bucket="lake", key=f"t{number}")])(lambda: None)()

    @task(outlets=[datasets.s3(bucket="lake", key="part{{ ti.map_index }}")])
    def mapped(number): ...

    mapped.expand(number=list(range(COUNT)))
"""


def start_redis(stack, home):
    program, port = shutil.which("redis-server") or unavailable("Redis is not installed"), free_port()
    command = [program, "--bind", "127.0.0.1", "--port", port, "--save", ""]
    stack.enter_context(running(command, home / "redis.log", cwd=home))
    wait_for(lambda: listening(port), "Redis")
    return f"redis://127.0.0.1:{port}/0"


@pytest.fixture(scope="module")
def run(request, tmp_path_factory, new_database):
    count = request.config.getoption("celery_tasks")
    database, catalog, airflow = new_database(), new_database(), Airflow(tmp_path_factory.mktemp("celery"))
    Catalog(catalog, create=True).database.close()
    (airflow.dags / "many.py").write_text(f"COUNT = {count}{DAG}")
    shutil.copy(LEAKY_DAG, airflow.dags)
    with ExitStack() as stack:
        backend, redis = stack.enter_context(serving(FakeBackend())), start_redis(stack, airflow.home)
        airflow.env = {
            name: value for name, value in airflow.env.items() if not name.endswith("_TIMEOUT")
        } | {
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": database.replace("postgresql:", "postgresql+psycopg2:"),
            "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
            "AIRFLOW__CORE__DAGS_FOLDER": str(airflow.dags),
            "AIRFLOW__CELERY__BROKER_URL": redis,
            "AIRFLOW__CELERY__RESULT_BACKEND": redis,
            "AIRFLOW__CELERY__SYNC_PARALLELISM": "1",
            "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "3600",
            "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps({"type": "http", "url": backend.url}),
            "AIRFLOW__LINEAGE_PROVIDER__CATALOG": catalog,
        }
        migrated = airflow.cli("db", "migrate")
        assert migrated.returncode == 0, migrated.stdout + migrated.stderr
        deployment = Deployment(airflow, stack.enter_context(api_server(airflow)))
        stack.enter_context(deployment.service("dag-processor"))
        stack.enter_context(deployment.service("scheduler", "--skip-serve-logs"))
        for name in WORKERS:
            stack.enter_context(deployment.worker(name, slots=min(count // 2, 4)))
        deployment.wait_for(lambda: len(deployment.dags()) == 2, "both DAGs")
        for core in range(os.cpu_count()):
            stack.enter_context(
                running([sys.executable, "-c", "while 1: 0"], airflow.home / f"busy{core}.log")
            )
        deployment.start("leaky", conf=LEAKY_CONF)
        deployment.start("many")

        def ended_dags():
            return {event["job"]["name"] for event in backend.events if event["eventType"] != "START"}

        deployment.wait_for(lambda: ended_dags() >= {"leaky", "many"}, "both runs", 500 + 12 * count)
        # A task is recorded after Airflow has stored its state.
        deployment.wait_for(
            lambda: (
                sum(deployment.logs()[f"{name}.log"].count("] succeeded in") for name in WORKERS) > 2 * count
            ),
            "each task's process",
        )
    states = sql(database, "SELECT state FROM task_instance WHERE dag_id = 'many'")
    return SimpleNamespace(
        count=count, states=states, catalog=catalog, events=backend.events, home=Path(airflow.home)
    )


def test_every_task_succeeds_and_both_workers_take_part(run):
    assert run.states == [("success",)] * 2 * run.count
    assert all(list((run.home / name).glob("logs/dag_id=many")) for name in WORKERS)


def test_every_task_and_every_index_is_recorded(run):
    with Catalog(run.catalog) as catalog:
        jobs = [job for job in export(catalog)["jobs"] if job["dag"] == "many"]
    assert {job["task"]: {each["name"] for each in job["outputs"]} for job in jobs} == {
        "mapped": {f"part{number}" for number in range(run.count)},
        **{f"t{number}": {f"t{number}"} for number in range(run.count)},
    }
    assert sql(run.catalog, "SELECT count(*) FROM lineage_run") == [(2 * run.count + 1,)]


def test_no_secret_of_a_dag_reaches_the_backend(run):
    events = [event for event in run.events if event["job"]["name"].startswith("leaky")]
    assert len(events) == 4
    assert "hunter" not in json.dumps(events)
    assert all("eu-north" in json.dumps(event) for event in events)
