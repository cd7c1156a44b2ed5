import json

import pytest
from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.history.results import History
from airflow_lineage_provider.compat import DAG, AirflowException, BaseOperator
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.operators import CorrelationCheckOperator
from airflow_lineage_provider.operators import check as check_module
from tests.linking.examples import (
    ARN,
    ASSEMBLIES,
    CLUSTER,
    JDBC,
    dataset,
    event,
    write_catalog,
    write_lines,
)

ORDERS = Dataset(CLUSTER, "prod.public.orders")
NEW = Dataset(CLUSTER, "prod.public.new_table")
CONTEXT = {"ti": None, "run_id": "manual"}

PREFLIGHT = """
from airflow_lineage_provider.compat import DAG, task
from openlineage.client.event_v2 import Dataset
from airflow_lineage_provider import datasets
from airflow_lineage_provider.operators import CorrelationCheckOperator

with DAG("preflight", params={"table": "orders", "home": HOME}):
    @task(
        params={"lineage_mode": "repair"},
        inlets=[
            Dataset(JDBC, "prod.public.{{ params.table }}"),
            datasets.from_connection("shop", "shop.public.orders"),
        ],
        outlets=[Dataset(CLUSTER, "prod.public.new_table")],
    )
    def load(): ...

    @task
    def never(): ...

    CorrelationCheckOperator(task_id="own", html="{{ params.home }}/report.html") >> load()
    gone = Dataset(CLUSTER, "prod.public.{{ params.table }}_old")
    CorrelationCheckOperator(task_id="listed", datasets=[gone]) >> never()
    CorrelationCheckOperator(task_id="file", events_file="{{ params.home }}/in.jsonl", on_failure="warn")
    CorrelationCheckOperator(task_id="typo", catalog="{{ params.home }}/typo.db", on_failure="warn")
"""


@pytest.fixture(scope="module")
def real(new_airflow):
    airflow = new_airflow()
    shop = {
        "name": "shop",
        "type": "postgres",
        "namespace": "postgres://db:5432",
        "assets": ["shop.public.orders"],
    }
    write_catalog(airflow.home / "lineage_catalog.db", [*ASSEMBLIES, shop])
    write_lines(
        airflow.home / "in.jsonl", event(dataset(JDBC.replace("//", "//etl:hunter2@"), "public.orders"))
    )
    source = f"HOME, JDBC, CLUSTER = {(str(airflow.home), JDBC, CLUSTER)!r}{PREFLIGHT}"
    return airflow.home, airflow.run(
        "preflight", source, AIRFLOW_CONN_SHOP="postgres://etl:hunter2@db:5432/shop"
    )


def test_in_airflow_it_renders_resolves_and_repairs_its_own_dag(real):
    home, run = real
    assert (run.states["own"], run.states["load"]) == ("success", "success"), run.log
    expected = {"passed": True, "datasets": 3, "linked": 2, "unlinked": 1, "errors": 0, "failures": []}
    assert run.xcoms["own"].items() >= expected.items()
    assert "may be about to create it" in run.log
    assert "new_table" in (home / "report.html").read_text()


def test_in_airflow_a_missing_asset_stops_the_dag_and_is_named(real):
    _, run = real
    assert (run.states["listed"], run.states["never"]) == ("failed", "upstream_failed")
    assert "no asset 'prod.public.orders_old'" in run.log


def test_in_airflow_warn_succeeds_with_the_failures_in_its_xcom(real):
    _, run = real
    assert (run.states["file"], run.xcoms["file"]["passed"]) == ("success", False)
    assert "in.jsonl:1 outputs[0]" in run.xcoms["file"]["failures"][0]
    assert "hunter2" not in run.log + json.dumps(run.xcoms)


def test_in_airflow_a_missing_catalog_fails_even_under_warn(real):
    home, run = real
    assert run.states["typo"] == "failed"
    assert not (home / "typo.db").exists()


def test_in_airflow_results_are_stored_whatever_the_verdict(real):
    with Catalog(str(real[0] / "lineage_catalog.db")) as catalog:
        stored = {each.task.task_id: each for each in catalog.history.activity("check")}
    assert "There is no catalog at" in stored.pop("typo").error
    passed = {task: each.result["summary"]["passed"] for task, each in stored.items()}
    assert passed == {"own": True, "listed": False, "file": False}


@pytest.fixture
def catalog(tmp_path):
    return str(write_catalog(tmp_path / "catalog.db"))


def passes(catalog, *tasks, mode="warn", chained=True):
    with DAG("d", params={"lineage_mode": mode}):
        last = check = CorrelationCheckOperator(task_id="check", catalog=catalog)
        for index, declared in enumerate(tasks):
            last = (last if chained else check) >> BaseOperator(task_id=f"t{index}", **declared)
    try:
        return check.execute(CONTEXT)["passed"]
    except AirflowException:
        return False


@pytest.mark.parametrize(
    ("mode", "passed"), [("off", False), ("warn", False), ("repair", True), ("block", True)]
)
def test_it_judges_what_the_mode_would_emit(catalog, mode, passed):
    assert passes(catalog, {"inlets": [Dataset(JDBC, "prod.public.orders")]}, mode=mode) is passed


def test_only_an_asset_that_the_dag_creates_may_be_missing(catalog):
    assert passes(catalog, {"outlets": [NEW]}, {}, {"inlets": [NEW]})
    assert not passes(catalog, {"inlets": [NEW]})
    assert not passes(catalog, {"inlets": [NEW]}, {"outlets": [NEW]})
    assert not passes(catalog, {"outlets": [NEW]}, {"inlets": [NEW]}, chained=False)
    assert not passes(catalog, {"outlets": [Dataset(CLUSTER.replace("east", "west"), NEW.name)]})


def test_an_empty_list_checks_nothing_rather_than_the_dag(catalog):
    with DAG("d"):
        BaseOperator(task_id="t", inlets=[NEW])
        check = CorrelationCheckOperator(task_id="check", catalog=catalog, datasets=[])
    assert check.execute(CONTEXT)["datasets"] == 0


def test_a_catalog_file_is_read_and_left_alone(tmp_path):
    text = json.dumps({"connections": ASSEMBLIES})
    (tmp_path / "c.json").write_text(text)
    check = CorrelationCheckOperator(task_id="c", catalog=str(tmp_path / "c.json"), datasets=[ORDERS])
    assert check.execute(CONTEXT)["linked"] == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_a_failure_to_store_changes_no_verdict(catalog, monkeypatch):
    def refuse(*args):
        raise LineageError("read-only")

    monkeypatch.setattr(History, "record", refuse)
    assert passes(catalog, {"inlets": [ORDERS]})
    assert not passes(catalog, {"inlets": [NEW]})


def test_what_is_stored_and_returned_is_cut_to_the_worst(catalog, monkeypatch):
    monkeypatch.setattr(check_module, "_STORED_DATASETS", 2)
    with DAG("d"):
        missing = [Dataset(CLUSTER, f"prod.public.t{number}") for number in range(30)]
        BaseOperator(task_id="t", inlets=[ORDERS, *missing])
        summary = CorrelationCheckOperator(task_id="c", catalog=catalog, on_failure="warn").execute(CONTEXT)
    with Catalog(catalog) as opened:
        stored = opened.history.activity()[0].result
    assert (summary["unlinked"], len(summary["failures"])) == (30, 10)
    assert [each["name"] for each in stored["datasets"]] == ["prod.public.t0", "prod.public.t1"]
    assert (stored["summary"]["omitted"], stored["jobs"][0]["inputs"]) == (29, [0, 1])


@pytest.mark.parametrize(
    "arguments", [{"on_failure": "ignore"}, {"datasets": ORDERS}, {"datasets": "s3://a/b"}]
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        CorrelationCheckOperator(task_id="c", **arguments)


@pytest.mark.newest
def test_it_asks_adoc_for_just_its_datasets(catalog, tmp_path, monkeypatch):
    from tests.crawlers.adoc import serving_adoc

    def ask(location):
        listed = [
            Dataset(ARN, "table/sales/refunds"),
            Dataset(JDBC, "prod.public.orders"),
            Dataset(CLUSTER, NEW.name),
        ]
        return CorrelationCheckOperator(
            task_id="c", datasets=listed, acceldata_conn_id="adoc", catalog=location, on_failure="warn"
        ).execute(CONTEXT)

    with serving_adoc() as adoc:
        adoc.add("hidden-glue", "AWS_GLUE", {}, ["sales.refunds"])
        adoc.add("dw", "REDSHIFT", {"redshift.url": JDBC}, ["prod.public.orders"])
        monkeypatch.setenv("AIRFLOW_CONN_ADOC", adoc.connection)
        assert ask(str(tmp_path / "absent.db")) == ask(catalog)
    assert not (tmp_path / "absent.db").exists()
    with Catalog(catalog) as opened:
        glue, jdbc, new = (each["link"] for each in opened.history.activity()[0].result["datasets"])
    assert (glue["status"], glue["severity"], glue["comparisons"][0]["outcome"]) == (
        "linked",
        "warning",
        "unknown",
    )
    assert jdbc["after_repair"]["asset_uid"] == "dw.prod.public.orders"
    assert new["reason"] == "no_asset"


def test_it_checks_against_postgres_and_stores_there(postgres_url):
    write_catalog(postgres_url)
    assert passes(postgres_url, {"inlets": [ORDERS]})
    assert not passes(postgres_url, {"inlets": [NEW]})
    with Catalog(postgres_url) as catalog:
        newest, _ = catalog.history.activity("check")
    assert newest.result["datasets"][0]["link"]["reason"] == "no_asset"
