"""An event must go out before OpenLineage ends the process that builds it."""

import os
import threading
from importlib import import_module
from types import SimpleNamespace
from uuid import uuid4

import pytest
from airflow.providers.openlineage.extractors import OperatorLineage
from openlineage.client.event_v2 import Dataset, Job, Run, RunEvent, RunState
from openlineage.client.facet_v2 import sql_job
from openlineage.client.serde import Serde

from airflow_lineage_provider import budget
from airflow_lineage_provider.compat import DAG, BaseOperator, find
from airflow_lineage_provider.dbt import project
from airflow_lineage_provider.extraction import Context, extract, operator_rules
from airflow_lineage_provider.listener import task_check
from tests.support.dbt import write_project
from tests.support.work import calls

LEAKY = Dataset("postgresql://etl:hunter2@db:5432", "shop.public.orders")


def emit(lineage, outlets=(), mode="repair"):
    dag = DAG("orders", schedule=None, params={"lineage_mode": mode})
    task = BaseOperator(task_id="load", dag=dag, outlets=list(outlets))
    check = task_check.TaskCheck(SimpleNamespace(task=task, get_template_context=dict), sees_lineage=True)
    check.read_declared(has_succeeded=True)
    found = check.review_lineage(lineage)
    event = RunEvent(
        eventType=RunState.COMPLETE,
        eventTime="2025-03-01T00:00:00Z",
        run=Run(str(uuid4()), found.run_facets),
        job=Job("etl", "orders.load", found.job_facets),
        inputs=found.inputs,
        outputs=found.outputs,
    )
    return check, check.review_event(event)


def test_a_dbt_manifest_that_is_late_is_a_gap_until_it_has_been_read(tmp_path, monkeypatch):
    write_project(tmp_path / "dbt", {"daily": "select * from {{ source('raw', 'orders') }}"})
    entry = '[[dbt]]\nmanifest = "dbt/target/manifest.json"\nnamespace = "postgres://db:5432"'
    (tmp_path / "airflow-lineage.toml").write_text(entry)
    is_there, read = threading.Event(), project.read_manifest
    monkeypatch.setattr(project, "read_manifest", lambda path: is_there.wait(60) and read(path))
    monkeypatch.setattr(operator_rules, "_given", None)
    bash = find("airflow.providers.standard.operators.bash", "airflow.operators.bash").BashOperator
    task = bash(task_id="run", bash_command="dbt run", dag=DAG("dbt", params={"lineage_mode": "repair"}))
    task.dag.fileloc = str(tmp_path / "dag.py")

    def job(seconds):
        limit = budget.Budget()
        limit.seconds = seconds
        return extract(task, Context(task.dag, run=dict, is_running=True, budget=limit)).job

    before = set(threading.enumerate())
    assert [gap.message for gap in job(0.05).gaps] == ["its dbt manifest was not read in time"]
    is_there.set()
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert [each.name for each in job(600).outputs] == ["shop.mart.daily"]


@pytest.fixture
def slow_clock(monkeypatch):
    """Each look at it takes a second."""
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=iter(range(10_000)).__next__))


@pytest.mark.parametrize(
    ("seconds", "namespace"), [("100", "postgres://db:5432"), ("4", "postgresql://db:5432")]
)
def test_past_its_time_an_event_only_loses_its_credentials(
    slow_clock, monkeypatch, caplog, seconds, namespace
):
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__CHECK_TIMEOUT", seconds)
    inputs = [LEAKY, *(Dataset("s3://lake", f"part{number}") for number in range(9))]
    check, event = emit(OperatorLineage(inputs), [Dataset("postgresql://db:5432", "shop.mart.daily")])
    is_late = seconds == "4"
    assert [each.namespace for each in event.inputs] == [namespace, *["s3://lake"] * 9]
    assert [each.namespace for each in event.outputs] == ["postgres://db:5432"]
    assert "hunter2" not in Serde.to_json(event) + caplog.text
    assert check.is_checked is not is_late
    assert caplog.text.count("orders.load took more than 4 s") == is_late


def test_sql_is_not_read_past_the_time_but_loses_its_credentials(monkeypatch):
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__CHECK_TIMEOUT", "0")
    query = "INSERT INTO shop.mart.daily SELECT * FROM dblink('host=db password=hunter2', 'select 1')"
    written = Dataset("postgres://db:5432", "shop.mart.daily")
    check, event = emit(OperatorLineage(outputs=[written], job_facets={"sql": sql_job.SQLJobFacet(query)}))
    assert (check.is_checked, event.outputs) == (False, [written])
    assert "hunter2" not in Serde.to_json(event)


def test_the_assets_of_an_alias_cost_work_in_proportion(monkeypatch):
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__CHECK_TIMEOUT", "600")

    def work(count):
        def parts():
            return [Dataset("s3://lake", f"of{count}/part{number}") for number in range(count)]

        monkeypatch.setattr(task_check, "runtime_outputs", lambda _: parts())
        assert len(emit(OperatorLineage(outputs=parts()))[1].outputs) == count

    work(1)
    assert calls(work, 1000) < 12 * calls(work, 100)


def test_work_that_does_not_end_is_left_behind():
    never = threading.Event()
    with pytest.raises(TimeoutError, match="did not answer"):
        budget.within(0.01, never.wait)
    never.set()


def test_every_wait_and_every_child_draws_on_one_budget(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    given = []

    def time_out(seconds, *_):
        given.append(seconds)
        clock.now += seconds

    monkeypatch.setattr(budget, "time", clock)
    monkeypatch.setattr(budget, "within", time_out)
    shared = budget.Budget()
    shared.wait(print)
    if not (child := os.fork()):
        with shared:
            clock.now += 3
        os._exit(0)
    os.waitpid(child, 0)
    with shared:
        shared.wait(print)
    shared.start_event()
    assert shared.left() == 1.5
    shared.wait(print, shared.record_seconds)
    assert (given, shared.left()) == ([4, 1.5, 1.5], 0)


def test_an_import_does_not_use_up_the_time(monkeypatch, tmp_path):
    """The clock runs only during the import, and far past the limit."""
    clock = SimpleNamespace(now=0, has_started=threading.Event(), is_late=threading.Event())

    def monotonic():
        if clock.has_started.is_set() and clock.now < 10:
            clock.now += 1
        elif clock.now:
            clock.is_late.set()
        return clock.now

    clock.monotonic = monotonic
    monkeypatch.setattr(budget, "time", clock)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "slow_driver.py").write_text(
        "from airflow_lineage_provider.budget import time\ntime.has_started.set()\ntime.is_late.wait(60)"
    )
    shared = budget.Budget()
    assert shared.wait(lambda: import_module("slow_driver").__name__, 2) == "slow_driver"
    assert (clock.now, shared.left()) == (10, 4)
