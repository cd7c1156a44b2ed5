"""The views over a catalog and a made-up Airflow. A real one judges them in tests/deployment."""

import csv
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from airflow_lineage_provider.api.commands import coverage
from airflow_lineage_provider.catalog import Catalog, import_file
from airflow_lineage_provider.model import Activity, Job, Observation, Run, TaskRun, Write, keys
from airflow_lineage_provider.web import graph_views, history_views, team_views
from airflow_lineage_provider.web.states import show_last_runs
from airflow_lineage_provider.web.views import Instance, Metadata
from tests.support import shop
from tests.support.mappings import DB
from tests.support.observed import START, seen, table

NOW = datetime.now(UTC)


@pytest.fixture
def catalog():
    with Catalog.in_memory() as catalog:
        yield catalog


class Airflow(Metadata):
    def __init__(self, state, try_number=1, kind="check"):
        self.dags = {"orders": {"check": kind}}
        self.instance = Instance(TaskRun("orders", "check", "monday", -1, try_number), state, NOW)

    def last_runs(self, tasks):
        return [self.instance] if tasks else []

    def tries(self, runs):
        return {self.instance.run: self.instance}


def check(catalog, passed, run="monday", index=-1):
    result = {"summary": {"passed": passed, "datasets": 0}, "datasets": [], "problems": [], "jobs": []}
    catalog.history.record(Activity("check", TaskRun("orders", "check", run, index, 1), NOW, result), keep=2)


@pytest.mark.parametrize(
    ("passed", "airflow", "shown"),
    [
        (True, Airflow("failed"), [("failed", 1)]),
        (True, Airflow("failed", 2), [("failed", None)]),
        (True, Airflow("up_for_retry", 2), [("up_for_retry", None)]),
        (True, Airflow("upstream_failed"), [("upstream_failed", 1)]),
        (False, Airflow("success"), [("partial", 1)]),
        (False, Airflow("success", 2, kind=""), [("success", None)]),
        (False, Airflow("failed", 2, kind=None), []),
        (False, Metadata(), [("failed", 1)]),
        (None, Airflow("failed"), [("failed", None)]),
        (None, Airflow("success"), []),
    ],
)
def test_a_check_has_airflows_state_and_only_the_result_of_that_try(catalog, passed, airflow, shown):
    if passed is not None:
        check(catalog, passed)
    assert [
        (row["state"], row["id"]) for row in history_views.checks(catalog, None, airflow)["rows"]
    ] == shown
    assert list(team_views.overview(catalog, None, airflow)["checks"]) == [state for state, _ in shown]
    assert history_views.checks(catalog, {"stock"}, airflow)["rows"] == []
    assert history_views.task_result(catalog, {"stock"}, airflow, "orders", "check", "monday", -1, 1) is None
    for state, key in shown:
        assert {"state": state, "id": key}.items() <= history_views.task_result(
            catalog, None, airflow, "orders", "check"
        ).items()


def test_a_check_that_has_left_another_airflow_is_shown_only_where_this_one_has_it(catalog):
    check(catalog, False)
    catalog.gone.update({"orders": []}, "staging", NOW)
    assert team_views.overview(catalog, None, Metadata())["checks"] == {}
    assert team_views.overview(catalog, None, Airflow("failed"))["checks"] == {"failed": 1}


def test_where_airflow_has_forgotten_a_mapped_task_its_last_stored_run_counts(catalog):
    for run, index, passed in ("monday", 7, False), ("tuesday", 0, False), ("tuesday", 1, True):
        check(catalog, passed, run, index)
    (row,) = history_views.checks(catalog, None, Metadata())["rows"]
    assert (row["state"], row["failed_indexes"], row["indexes"]) == ("failed", 1, 2)


@pytest.mark.parametrize("state", ["failed", "upstream_failed", "cleared"])
def test_a_tasks_node_has_airflows_last_run_and_another_airflows_has_its_own(catalog, state):
    run = seen(1, "a", task="check")
    catalog.observed.record([run, replace(run, job=replace(run.job, namespace="staging"))])
    key = keys.dataset_key(table("a"))
    for answer in (
        graph_views.around(catalog, None, "d", key),
        graph_views.neighbours(catalog, None, "d", key),
    ):
        show_last_runs(answer, Airflow(state))
        jobs = [each for each in answer.get("rows") or answer["nodes"].values() if each["kind"] == "process"]
        assert {job["namespace"]: (job["last_run"]["id"], job["last_run"]["state"]) for job in jobs} == {
            "default": ("monday", state),
            "staging": ("run1", "success"),
        }


def test_a_model_from_a_manifest_has_its_own_name_and_no_run(catalog):
    about = {"origin": "dbt", "namespace": "dbt", "known_by": ("dbt",), "bounded_context": "shop"}
    model = Job("dw.mart.shop.orders", (), (table("orders"),), **about)
    catalog.observed.record([Observation(model, Run(NOW.isoformat(), "success", NOW))])
    (row,) = graph_views.neighbours(catalog, None, "d", keys.dataset_key(table("orders")), "upstream")["rows"]
    assert (row["title"], row["owner"], row["last_run"]) == ("orders", "shop", None)
    assert not team_views.findings(catalog, None)["has_runs"]


def report(catalog, *tasks, at=START + timedelta(hours=5)):
    rows = [{"dag": "orders", "task": task, "status": "missing", "owners": []} for task in tasks]
    catalog.coverage.store_tasks("report", at, rows)


def test_only_a_later_success_overrules_a_report(catalog):
    report(catalog, "early", "late", "failed", "idle")
    runs = [seen(hour, writes="a", task=task) for hour, task in ((1, "early"), (6, "late"), (1, "failed"))]
    catalog.observed.record([*runs, seen(6, state="failed", task="failed"), seen(1, writes="a", dag="new")])
    page = team_views.coverage(catalog, None, Metadata())
    assert [row["task"] for row in page["rows"] if row["status"] == "unverified"] == ["load", "late"]
    assert (coverage.run(catalog).covered, len(coverage.run(catalog).tasks), page["total"]) == (2, 5, 5)


def test_past_its_limit_the_page_says_how_many_tasks_it_has_not_validated(catalog, monkeypatch):
    monkeypatch.setattr(team_views, "VALIDATED_AT_ONCE", 1)
    catalog.observed.record([seen(6, writes="a", task=task) for task in "ab"])
    assert team_views.overview(catalog, None, Metadata())["basis"]["kind"] == "too_many"
    report(catalog, "a")
    found = team_views.overview(catalog, None, Metadata())
    assert (found["counts"]["missing"], found["counts"]["unverified"], found["basis"]["left_out"]) == (
        1,
        1,
        1,
    )


def test_a_dag_has_the_same_status_alone_where_another_creates_its_table(catalog, tmp_path):
    connection = {"name": "shop", "type": "postgres", "namespace": DB, "assets": ["shop.public.other"]}
    import_file(catalog, shop.write_json(tmp_path / "c.json", {"connections": [connection]}))
    maker = seen(1, writes="new", dag="maker")
    maker = replace(maker, job=replace(maker.job, writes=(Write(table("new"), "defines"),)))
    catalog.observed.record([maker, seen(1, reads="new")])
    assert team_views.overview(catalog, None, Metadata(), "orders")["counts"]["unverified"] == 1


def test_the_catalog_is_searched_by_the_dags_that_may_be_read(catalog):
    catalog.observed.record([seen(1, "a", "b", dag="billing"), seen(1, "b", "c", dag="stock")])

    def found(dags, search):
        view = graph_views.batch(catalog, dags, search)
        return {view["nodes"][key]["name"][-1]: view["nodes"][key]["dags"] for key in view["rows"]}

    assert found(None, "BILL") == {"a": ["billing"], "b": ["billing", "stock"]}
    assert found({"stock"}, "bill") == {}


def test_the_csv_of_an_impact_names_its_subject_and_follows_the_owner(catalog):
    shop.store(catalog, [shop.step("one", "a", "b", owners=("ann",)), shop.step("two", "b", "c")])
    for owner, jobs in {"": ["one", "two"], "ann": ["one"], "(no owner)": ["two"]}.items():
        text = graph_views.impact_csv(catalog, None, keys.dataset_key(shop.table("a")), "id", owner=owner)
        rows = list(csv.DictReader(text.splitlines()))
        assert [row["name"] for row in rows if row["kind"] == "job"] == jobs
        about = {(row["direction"], row["of"], row["of_column"]) for row in rows}
        assert about == {("downstream", str(shop.table("a")), "id")}
