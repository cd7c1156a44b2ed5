from datetime import UTC, datetime

import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.graph_reader import GraphReader
from airflow_lineage_provider.catalog.history_reader import HistoryReader
from airflow_lineage_provider.graph import neighbourhood
from airflow_lineage_provider.model import DatasetId, Job, JobId
from airflow_lineage_provider.model.history import Activity, RejectedEvent, TaskRun
from tests.support.shop import processes, step, store, table


@pytest.fixture
def catalog(catalog_location):
    with Catalog(catalog_location, create=True) as catalog:
        store(catalog, [*processes(), step("dropped", "orders", "obsolete")], "etl", "nightly")
        store(catalog, processes(), "etl", "nightly")
        store(catalog, [step("pay", "revenue", "salaries")], "hr", "payroll")
        yield catalog


def short(nodes):
    return [node.name.rpartition(".")[2] for node in nodes]


def test_datasets_are_paged_searched_and_found_by_name(catalog):
    file = DatasetId("file", "/data/100%.csv")
    store(catalog, [Job("copy", (file,), (DatasetId("s3://other", "prod.public.churn"),))], "files")
    browser = GraphReader(catalog)
    assert (browser.count_datasets(), browser.count_jobs()) == (9, 6)
    assert short(browser.datasets("redshift", 1, 3)) == ["customers", "export", "orders"]
    assert short(browser.datasets("PAYROLL public", 0, 10)) == ["revenue", "salaries"]
    assert browser.datasets("%", 0, 10) == [file]
    assert short(browser.datasets("_", 0, 10)) == ["raw_orders"]

    assert browser.named("orders") == browser.named("PUBLIC.ORDERS") == [table("orders")]
    assert browser.named(str(file)) == browser.named(file.name) == [file]
    assert len(browser.named("prod.public.churn")) == 2
    assert browser.named(str(table("churn"))) == [table("churn")]
    assert browser.named("obsolete") == browser.named("ders") == browser.named("\0\udcff") == []


def test_lineage_crosses_owners_but_not_into_a_dag_that_is_hidden(catalog):
    revenue = table("revenue")
    everything, limited = GraphReader(catalog), GraphReader(catalog, {"payroll"})
    assert sorted(short(neighbourhood(revenue, everything.neighbours, 20))) == [
        *("build revenue", "clean orders", "customers", "export", "export revenue", "orders"),
        *("pay", "raw_orders", "revenue", "salaries"),
    ]
    assert neighbourhood(revenue, limited.neighbours, 20) == [revenue, JobId("hr", "pay"), table("salaries")]
    assert +everything.degrees([revenue]) == {(revenue, "upstream"): 1, (revenue, "downstream"): 2}
    assert +limited.degrees([revenue]) == {(revenue, "downstream"): 1}
    assert [who["owner"] for who, _ in limited.records([revenue])[revenue]] == ["hr"]
    assert (GraphReader(catalog, set()).count_datasets(), GraphReader(catalog, set()).some_jobs(10)) == (
        0,
        [],
    )


def test_history_is_paged_and_narrowed_to_dags(catalog):
    now = datetime.now(UTC)
    for number, (kind, dag) in enumerate([("check", "a"), ("check", "b"), ("check", "a"), ("receive", "b")]):
        catalog.history.record(Activity(kind, TaskRun(dag, kind, f"run{number}"), now, {}), keep=5)
    catalog.history.reject(RejectedEvent(str(dag), "", "code", "", now, dag) for dag in ("a", "b", None))

    def runs(page):
        return [activity.task.run_id for activity in page[0]], page[1]

    everything, limited = HistoryReader(catalog), HistoryReader(catalog, {"a"})
    assert runs(everything.latest_checks(0, 10)) == (["run2", "run1"], 2)
    assert runs(everything.latest_checks(1, 1)) == (["run1"], 2)
    assert runs(limited.latest_checks(0, 10)) == (["run2"], 1)
    assert (runs(everything.loads(0, 10)), runs(limited.loads(0, 10))) == ((["run3"], 1), ([], 0))
    assert (len(limited.of_task("a", "check", 10)), limited.of_task("b", "check", 10)) == (2, [])
    assert (everything.rejections(0, 10)[1], limited.rejections(0, 10)[1]) == (3, 1)
