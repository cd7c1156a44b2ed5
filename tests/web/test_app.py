"""The page inside a real API server, which is behind a path prefix, after real tasks have stored results."""

from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
import requests

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.file import import_file
from airflow_lineage_provider.model.history import Activity, RejectedEvent, TaskRun
from airflow_lineage_provider.model.keys import dataset_key, owned_job_key
from airflow_lineage_provider.report.load import document
from tests.support import shop
from tests.support.api_server import LIMITED_USERS, api_server
from tests.support.browser import expect
from tests.support.mappings import csv_text, row

pytestmark = pytest.mark.newest

DAGS = """
from pathlib import Path
from airflow.sdk import DAG, BaseOperator
from airflow_lineage_provider.operators import CorrelationCheckOperator, LineageCsvLoaderOperator

home = Path(__file__).parents[1]
with DAG("orders"):
    check, again = (
        CorrelationCheckOperator(task_id=task, events_file=str(home / file), on_failure="warn")
        for task, file in (("check", "shop.json"), ("check_again", "evil.json"))
    )
    load = LineageCsvLoaderOperator(task_id="load", csv_path=str(home / "rows.csv"), instance_id="orders-etl")
    check >> again >> load
with DAG("payroll"):
    BaseOperator(task_id="check")
"""
SECRETS = ("payroll", "salaries", "by-hand", "bonuses")


@pytest.fixture(scope="module")
def server(new_airflow):
    airflow = new_airflow()
    home, now = airflow.home, datetime.now(UTC)
    shop.write_json(home / "shop.json", shop.events())
    shop.write_json(home / "evil.json", shop.dataset("kafka://broker:9092", shop.HOSTILE))
    (home / "rows.csv").write_text(
        csv_text([row("prod.public.orders", "prod.public.revenue", shop.REDSHIFT)])
    )
    with Catalog(str(home / "lineage_catalog.db"), create=True) as catalog:
        import_file(catalog, shop.write_json(home / "catalog.json", {"connections": shop.CONNECTIONS}))
    run = airflow.run("orders", DAGS)
    assert set(run.states.values()) == {"success"}, run.log

    with Catalog(str(home / "lineage_catalog.db")) as catalog:
        pay = shop.store(catalog, [shop.step("pay", "revenue", "salaries")], "payroll-etl", "payroll")
        shop.store(catalog, [shop.step(shop.HOSTILE, "orders", "bonuses")], "by-hand")
        check = catalog.history.activity("check")[0].result
        for kind, result in ("check", check), ("load", document(pay) | {"owner": pay.source}):
            catalog.history.record(Activity(kind, TaskRun("payroll", kind, "run"), now, result), keep=5)
        catalog.history.reject(
            [
                RejectedEvent(f"topic/0/{n}", shop.HOSTILE, "invalid-json", "not JSON", now, "orders")
                for n in range(21)
            ]
            + [RejectedEvent("topic/1/0", "salaries", "invalid-json", "not JSON", now, "payroll")]
            + [RejectedEvent("by-hand.json:1", "bonuses", "invalid-json", "not JSON", now)]
        )
    with api_server(
        airflow, ["only-orders"], "/airflow", apps="core", AIRFLOW__CORE__AUTH_MANAGER=LIMITED_USERS
    ) as server:
        server.catalog = home / "lineage_catalog.db"
        yield server


@pytest.fixture(scope="module")
def tab(server, tab):
    server.log_in(tab)
    return tab


@contextmanager
def moved_away(file):
    other = file.rename(file.with_suffix(".away"))
    try:
        yield
    finally:
        other.replace(file)


def graph_path(name):
    return f"api/graph/d/{dataset_key(shop.table(name))}"


def test_every_route_refuses_a_stranger_and_none_writes(server):
    from airflow_lineage_provider.web.app import app

    admin, query = server.session(), {"dag": "orders", "task": "check"}
    assert len(app.routes) > 5
    for route in app.routes:
        url = f"{server.url}/lineage{route.path.format(kind='d', key=dataset_key(shop.table('orders')))}"
        assert route.methods == {"GET"}
        assert admin.get(url, params=query).status_code == 200, url
        assert requests.get(url, params=query).status_code == 401, url
        assert requests.get(url, params=query, headers={"Authorization": "Bearer stale"}).status_code == 403


def test_a_user_sees_only_the_records_of_their_dags(server):
    paths = [
        "api/catalog",
        "api/inventory",
        "api/checks",
        "api/loads",
        "api/rejections",
        graph_path("revenue"),
    ]

    def everything(user):
        session = server.session(user)
        return " ".join(session.get(f"{server.url}/lineage/{path}").text for path in paths)

    admin, limited = everything("admin"), everything("only-orders")
    assert all(secret in admin for secret in SECRETS)
    assert not any(secret in limited for secret in SECRETS)
    assert "orders-etl" in limited
    assert "topic/0/20" in limited


def test_a_hidden_record_is_not_found_even_by_its_key(server):
    admin, limited = server.session(), server.session("only-orders")
    hidden = [
        graph_path("salaries"),
        graph_path("bonuses"),
        f"api/graph/p/{owned_job_key('payroll-etl', 'pay')}",
        "api/task?dag=payroll&task=check",
    ]
    for path in hidden:
        statuses = [session.get(f"{server.url}/lineage/{path}").status_code for session in (admin, limited)]
        assert statuses == [200, 404], path
    assert limited.get(f"{server.url}/lineage/api/catalog?search=salaries").json()["rows"] == []
    assert limited.get(f"{server.url}/lineage/api/inventory").json() == {"processes": 1, "connections": []}


@pytest.mark.parametrize(
    "path",
    ["api/catalog?offset=-1", "api/catalog?search=%00", "api/graph/x/1", f"api/graph/d/{2**63}", "api/task"],
)
def test_a_bad_request_is_refused(server, path):
    assert server.session().get(f"{server.url}/lineage/{path}").status_code == 422


def test_only_airflow_may_frame_the_page_and_nothing_is_cached(server):
    headers = server.session().get(f"{server.url}/lineage/").headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "frame-ancestors 'self'" in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_the_navigation_opens_the_page_in_airflows_theme(server, page):
    page.emulate_media(color_scheme="dark")
    page.goto(server.url + "/")
    page.locator("a[href$='/plugin/lineage']").click()
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("region", name="Latest results").locator("tbody tr")).to_have_count(3)
    expect(frame.get_by_role("region", name="Datasets", exact=True)).to_contain_text(shop.HOSTILE)
    expect(frame.locator("html")).to_have_attribute("data-theme", "dark")

    frame.get_by_role("button", name="orders › check", exact=True).click()  # noqa: RUF001
    expect(frame.locator("[data-status=unlinked] .value")).to_have_text("2")
    assert all(url.startswith((server.url, "data:", "blob:")) for url in page.requests)


def test_a_task_links_to_its_own_result(server, page):
    admin, api = server.session(), f"{server.url}/api/v2/dags/orders/dagRuns"
    run = admin.get(api).json()["dag_runs"][0]["dag_run_id"]
    link = admin.get(f"{api}/{run}/taskInstances/check/links").json()["extra_links"]["Lineage"]
    assert link.startswith("/plugin/lineage?")
    page.goto(server.url + link)
    expect(page.frame_locator("iframe").locator(".result-head h2")).to_have_text("orders › check")  # noqa: RUF001


def test_a_link_to_a_result_that_is_gone_says_so(server, page):
    page.goto(f"{server.url}/lineage/?dag=orders&task=load&run=long-ago")
    expect(page.get_by_role("note")).to_contain_text("for the run long-ago")
    expect(page.locator(".loads tr[aria-current]")).to_contain_text("orders-etl")


def test_a_link_with_no_run_shows_the_latest_result(server, page):
    page.goto(f"{server.url}/lineage/?dag=orders&task=check")
    expect(page.locator(".result-head h2")).to_have_text("orders › check")  # noqa: RUF001
    expect(page.get_by_role("note")).to_have_count(0)


def test_the_catalog_loads_and_rejections(server, page):
    page.goto(f"{server.url}/lineage/#catalog")
    expect(page.get_by_role("heading", name="4 datasets and 3 processes")).to_be_visible()
    expect(page.get_by_role("region", name="Connections")).to_contain_text("glue-euglue1Time unknown")
    page.get_by_role("region", name="Datasets", exact=True).get_by_role("button", name="bonuses").click()
    expect(page.locator(".node")).to_have_count(3)
    page.get_by_role("complementary").get_by_role("button", name=shop.HOSTILE).click()
    expect(page.locator(".details h3")).to_have_text(shop.HOSTILE)

    page.get_by_role("link", name="Loads").click()
    pending = page.get_by_role("region", name="Pending events")
    expect(pending.get_by_role("row", name="payroll-etl")).to_contain_text("2 pending")
    expect(pending.get_by_role("row", name="orders-etl")).to_contain_text("None pending")
    recent = page.get_by_role("region", name="Recent loads")
    expect(recent.get_by_role("row", name="orders-etl")).to_contain_text("1 created")

    page.get_by_role("link", name="Rejected events").click()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("23 of 23")
    page.get_by_text("Payload").first.click()
    expect(page.locator("pre").first).to_have_text(shop.HOSTILE)
    assert page.faults == []


def test_with_no_catalog_each_tab_says_what_to_do_and_none_is_made(server, page):
    with moved_away(server.catalog):
        page.goto(f"{server.url}/lineage/")
        expect(page.locator(".empty")).to_contain_text("airflow-lineage load")
        page.get_by_role("link", name="Pre-flight").click()
        expect(page.locator(".empty")).to_contain_text("CorrelationCheckOperator")
        page.get_by_role("link", name="Loads").click()
        expect(page.locator(".empty")).to_contain_text("LineageCsvLoaderOperator")
        page.get_by_role("link", name="Rejected events").click()
        expect(page.locator(".empty")).to_contain_text("LineageEventReceiverOperator")
        assert not server.catalog.exists()


def test_a_broken_catalog_is_explained_and_only_an_admin_learns_where_it_is(server, page):
    with moved_away(server.catalog):
        server.catalog.write_text("This is not a database, however long it goes on. " * 10)
        page.goto(f"{server.url}/lineage/")
        expect(page.get_by_role("alert")).to_contain_text(str(server.catalog))
        answer = server.session("only-orders").get(f"{server.url}/lineage/api/catalog")
    assert (answer.status_code, answer.json()) == (503, {"detail": "The catalog cannot be read."})


def test_a_large_catalog_is_searched_and_paged_by_the_server(server, page):
    with moved_away(server.catalog):
        with Catalog(str(server.catalog), create=True) as catalog:
            shop.store(catalog, [shop.step(f"p{n}", "hub", f"t{n:03}") for n in range(600)])
        page.goto(f"{server.url}/lineage/")
        batches = page.get_by_role("navigation", name="Pages datasets")
        batches.get_by_role("button", name="Next").click()
        expect(batches).to_contain_text("601 of 601")
        expect(page.locator(".datasets tbody tr").first).to_contain_text("t499")
        page.get_by_role("searchbox").fill("HUB")
        expect(page.locator(".datasets tbody tr")).to_have_count(1)
        expect(page.locator(".node .more")).to_have_text("+575")
