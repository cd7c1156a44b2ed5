import pytest
from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.queries import dataset_names, search
from airflow_lineage_provider.catalog.queries.nearby import last_runs
from airflow_lineage_provider.catalog.queries.search import Search
from airflow_lineage_provider.graph import neighbourhood
from airflow_lineage_provider.model import (
    Column,
    Connection,
    DatasetDetails,
    DatasetId,
    DatasetRecord,
    EventType,
    Job,
    JobId,
    LineageSource,
)
from tests.support.observed import seen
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
    browser = catalog.graph()
    assert (browser.names.batch("", 0, 1)[1], browser.count_jobs()) == (9, 6)
    assert short(browser.names.matching("redshift", 1, 3)) == ["customers", "export", "orders"]
    assert short(browser.names.matching("PAYROLL public", 0, 10)) == ["revenue", "salaries"]
    assert browser.names.matching("%", 0, 10) == [file]
    assert short(browser.names.matching("_", 0, 10)) == ["raw_orders"]

    assert browser.names.named("orders") == browser.names.named("PUBLIC.ORDERS") == [table("orders")]
    assert browser.names.named(str(file)) == browser.names.named(file.name) == [file]
    assert len(browser.names.named("prod.public.churn")) == 2
    assert browser.names.named(str(table("churn"))) == [table("churn")]
    assert (
        browser.names.named("obsolete")
        == browser.names.named("ders")
        == browser.names.named("\0\udcff")
        == []
    )


def test_lineage_crosses_owners_but_not_into_a_dag_that_is_hidden(catalog):
    revenue = table("revenue")
    everything, limited = catalog.graph(), catalog.graph({"payroll"})
    assert sorted(short(neighbourhood(revenue, everything.neighbours, 20))) == [
        *("build revenue", "clean orders", "customers", "export", "export revenue", "orders"),
        *("pay", "raw_orders", "revenue", "salaries"),
    ]
    assert neighbourhood(revenue, limited.neighbours, 20) == [revenue, JobId("hr", "pay"), table("salaries")]
    assert +everything.degrees([revenue]) == {(revenue, "upstream"): 1, (revenue, "downstream"): 2}
    assert +limited.degrees([revenue]) == {(revenue, "downstream"): 1}
    assert [who["owner"] for who, _ in limited.records([revenue])[revenue]] == ["hr"]
    assert (catalog.graph(set()).names.batch("", 0, 1), catalog.graph(set()).some_jobs(10)) == (
        ([], 0),
        [],
    )


@pytest.mark.parametrize("many", [1, 5000])
def test_batches_hold_each_readable_dataset_once(catalog, monkeypatch, many):
    monkeypatch.setattr(dataset_names, "_MANY", many)
    for dags in None, {"payroll"}:
        reader = catalog.graph(dags)
        everything = reader.names.matching("public", 0, 100)
        batches = [reader.names.batch("public", offset, 2) for offset in range(0, 12, 2)]
        assert {total for _, total in batches} == {len(everything)}
        assert sorted(each for batch, _ in batches for each in batch) == sorted(everything)


def test_dags_that_share_a_receiver_see_only_what_they_wrote(catalog):
    def receive(dag, job, topic=None):
        details = topic and DatasetDetails(event_types=(EventType(topic),))
        with catalog.unit_of_work(LineageSource("shared", "receiver", dag_id=dag)) as work:
            work.put_datasets([DatasetRecord(job.outputs[0], details=details), DatasetRecord(job.inputs[0])])
            work.put_jobs([job])

    receive(None, step("by hand", "common", "manual"))
    receive("hr", step("hire", "common", "hired"), "SalaryAgreed")
    receive("sales", step("sell", "elsewhere", "sold"), "Sold")
    with catalog.unit_of_work(LineageSource("shared", "receiver", dag_id="sales")) as work:
        work.put_jobs([step("welcome", "hired", "sold")])

    def known(dag):
        reader = catalog.graph({dag})
        records = reader.records([table("hired"), table("sold"), table("manual")])
        said = [
            (who["dag"], record.details.event_types[0].name)
            for own in records.values()
            for who, record in own
            if record.details
        ]
        pending = [(each.dag_id, each.by_target.total()) for each in catalog.backlogs({dag})]
        return short(reader.some_jobs(10)), said, pending

    assert known("hr") == (["hire"], [("hr", "SalaryAgreed")], [("hr", 2)])
    assert known("sales") == (["sell", "welcome"], [("sales", "Sold")], [("sales", 4)])


def test_a_search_finds_each_kind_and_nothing_of_a_hidden_dag(catalog):
    catalog.inventory.replace(
        Connection("wh", "redshift"), ["prod.old.revenue"], [("prod.old.revenue", [Column("total")])]
    )

    def found(text, dags=None):
        search = Search(catalog.graph(dags), text)
        columns = [(*short([node]), column) for node, column in search.columns()] + search.asset_columns()
        return [
            *short(search.datasets()),
            *search.assets(),
            *sorted(short(search.jobs())),
            *search.dags(),
            *columns,
        ]

    assert found("REVENUE") == ["revenue", ("wh", "prod.old.revenue"), "build revenue", "export revenue"]
    assert found("pay") == ["pay", "payroll"]
    assert found("revenue.tot") == [("revenue", "total"), ("wh", "prod.old.revenue", "total")]
    assert found("orders total") == found("obsolete") == found("%") == []
    assert found("revenue", {"payroll"}) == ["revenue"]
    assert found("total", {"payroll"}) == found("pay", {"nightly"}) == found("salaries", {"nightly"}) == []


def test_among_too_many_matches_the_exact_name_is_found(catalog, monkeypatch):
    monkeypatch.setattr(search, "MOST", 2)
    store(catalog, [step(f"p{n}", "stock", f"stock_{n}") for n in range(50)], "many")
    assert table("stock") in Search(catalog.graph(), "stock").datasets()


def test_a_mapped_task_has_failed_until_its_failed_index_is_retried(catalog):
    def state(*observations):
        catalog.observed.record(observations)
        reader = catalog.graph({"orders"})
        return [run.state for run in last_runs(reader, reader.some_jobs(5)).values()]

    def index(number, hour, state):
        one = seen(hour, "a", "b", state, map_index=number, try_number=hour)
        return replace(one, run=replace(one.run, id="daily"))

    assert state(index(0, 1, "failed"), index(1, 2, "success")) == ["failed"]
    assert state(index(0, 3, "success")) == ["success"]
