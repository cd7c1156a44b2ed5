"""The page in a browser, inside a real Airflow whose scheduler has run and rerun tasks."""

# ruff: noqa: RUF001
import csv
import re
from contextlib import contextmanager

import pytest

from airflow_lineage_provider import datasets
from airflow_lineage_provider.catalog import Catalog
from tests.support import shop
from tests.support.api_server import PASSWORD
from tests.support.browser import card, expect, rows, words_broken
from tests.support.observed import seen
from tests.web.morning import key

pytestmark = pytest.mark.newest


@pytest.fixture
def open_view(server, page):
    """Opens an address in the page on its own, outside Airflow's frame."""

    def open_(address, user="admin"):
        server.log_in(page, user)
        page.goto("about:blank")
        page.goto(f"{server.url}/lineage/#{address}")
        return page

    return open_


@contextmanager
def moved_away(file):
    other = file.rename(file.with_suffix(".away"))
    try:
        yield
    finally:
        other.replace(file)


def task_link(deployment, name):
    link = deployment.about(deployment.tasks()[name], "links")["extra_links"]["Lineage"]
    return deployment.server.url.removesuffix("/airflow") + link


def test_in_airflows_frame_reload_back_and_forward_keep_the_view(server, page):
    server.log_in(page)
    page.emulate_media(color_scheme="dark")
    page.goto(server.url + "/")
    page.locator("a[href$='/plugin/lineage']").click()
    frame = page.frame_locator("iframe")
    expect(frame.locator("[data-figure=Coverage]")).to_be_visible()
    expect(frame.locator("html")).to_have_attribute("data-theme", "dark")
    frame.get_by_role("link", name="Explore").click()
    frame.get_by_role("searchbox").fill("revenue total")
    card(frame, "Columns").get_by_role("link", name="total").click()
    followed = card(frame, "Graph").get_by_role("status")
    expect(followed).to_have_text("Lineage of total in prod.public.revenue")

    page.reload()
    expect(followed).to_have_text("Lineage of total in prod.public.revenue")
    page.evaluate("history.back()")
    expect(frame.get_by_role("searchbox")).to_have_value("revenue total")
    page.evaluate("history.forward()")
    frame.get_by_role("link", name="Impact").click()
    with page.expect_download() as download:
        frame.get_by_role("button", name="Download CSV").click()
    assert "gross_pay" in download.value.path().read_text()
    card(frame, "Jobs").get_by_role("row", name="orders.score").get_by_role(
        "link", name="Task in Airflow"
    ).click()
    page.wait_for_url(f"{server.url}/dags/orders/tasks/score")
    assert all(url.startswith((server.url, "data:", "blob:")) for url in page.requests)


def test_a_dags_page_has_a_tab_for_its_lineage(server, page):
    server.log_in(page)
    page.goto(f"{server.url}/dags/orders")
    page.locator("a[href$='/dags/orders/plugin/lineage-dag']").click()
    frame = page.frame_locator("iframe")
    expect(frame.locator(".node.process .name", has_text="score")).to_be_visible()
    expect(frame.locator(".node.process .name", has_text="pay")).to_have_count(0)
    frame.locator("[data-figure='Open findings']").click()
    expect(card(frame, "Findings")).to_contain_text("DAG: orders")


def test_each_try_of_a_cleared_check_opens_as_it_was(deployment, server, page):
    server.log_in(page)
    page.goto(task_link(deployment, "orders.check"))
    frame = page.frame_locator("iframe")
    verdict = frame.locator(".result-head > .badge")
    expect(verdict).to_have_text("Passed")
    frame.get_by_label("Run", exact=True).select_option(index=1)
    expect(verdict).to_have_text("Failed")
    expect(rows(frame, "Datasets")).to_contain_text("prod.public.ordrs")
    expect(frame.locator("option:checked", has_text="try 1")).to_have_count(1)


def test_a_viewer_who_may_not_read_plugins_follows_a_tasks_link_after_signing_in(deployment, page):
    page.context.clear_cookies()
    page.goto(task_link(deployment, "orders.check").replace("try_number=2", "try_number=1"))
    page.get_by_role("link", name="Sign in").click()
    page.locator("input[name=username]").fill("viewer")
    page.locator("input[name=password]").fill(PASSWORD)
    page.locator("[type=submit]").click()
    expect(page.locator(".result-head")).to_contain_text("orders › checkFailed")


def test_a_mapped_check_with_a_failed_index_has_failed(open_view):
    page = open_view("checks")
    mapped = rows(page, "Latest results").filter(has_text="mapped")
    expect(mapped).to_contain_text(re.compile("^Failed.*1 of 2 indexes failed.*2 with errors"))
    mapped.get_by_role("link").click()
    page.get_by_role("button", name="2 With errors").click()
    expect(rows(page, "Datasets")).to_have_count(2)


def test_a_check_that_fails_early_takes_the_place_of_its_green_row(open_view):
    page = open_view("checks")
    row = rows(page, "Latest results").filter(has_text="vanished")
    expect(row).to_contain_text(re.compile("^Failed.*try 2.*once.json"))
    row.get_by_role("link").click()
    expect(card(page, "Why it failed")).to_contain_text("once.json")
    expect(page.get_by_label("Run", exact=True).locator("option")).to_contain_text(["Failed", "Passed"])


def test_a_copied_fix_keeps_its_columns_and_says_that_it_will_not_link(deployment, server, page):
    server.log_in(page, "viewer")
    page.goto(task_link(deployment, "orders.check").replace("try_number=2", "try_number=1"))
    rows(page, "Datasets").get_by_role("button", name="Copy", exact=True).click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    code = page.evaluate("navigator.clipboard.readText()")
    assert "will still not link: no asset 'prod.public.ordrs'" in code
    assert [field.name for field in eval(code, {"datasets": datasets}).facets["schema"].fields] == ["id"]


def test_a_copied_link_gives_a_colleague_the_same_view(server, open_view):
    page = open_view("findings?owner=ann&severity=error")
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    for user, view in ("viewer", page), ("ann", page.frame_locator("iframe")):
        server.log_in(page, user)
        page.goto(link)
        expect(rows(view, "Findings")).to_contain_text(["score", "score"])
        expect(view.locator("[data-status=error]")).to_have_attribute("aria-current", "true")


def test_a_shared_receiver_shows_each_user_the_processes_of_their_own_dag(open_view):
    for user, received in ("viewer", ["build revenue", "hire"]), ("ann", ["build revenue"]):
        page = open_view(f"explore?node=d{key('revenue')}", user)
        expect(page.locator(".node", has_text="Received").locator(".name")).to_have_text(received)


def test_the_graph_of_ingested_events_has_only_the_edges_of_the_last_run(open_view):
    page = open_view("explore?q=etl")
    card(page, "Jobs").get_by_role("link", name="etl", exact=True).click()
    expect(page.locator(".node.process .sub")).to_have_text("Ingested job · spark")
    assert sorted(page.locator(".node.dataset .name").all_text_contents()) == ["new", "out"]


def test_the_plan_that_a_task_wrote_opens_with_its_changes(deployment, open_file):
    page = open_file(deployment.airflow.home / "plan.html")
    expect(page.locator("header .badge.warn")).to_have_text("Dry run: nothing was written, 2 skipped")
    expect(page.locator(".card").first).to_contain_text("+ column prod.public.orders.amount")


def test_no_name_breaks_inside_a_word_and_no_view_scrolls_sideways(open_view):
    for address in "coverage", "findings", "checks", "loads", "catalog", "result?dag=orders&task=mapped":
        page = open_view(address)
        page.wait_for_selector("table")
        assert words_broken(page) == [], address
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address


def test_a_load_shows_an_early_failure_and_its_skipped_rows(open_view):
    page = open_view("loads?dag=orders")
    failed, skipped = (rows(page, "Recent loads").nth(n) for n in (0, 1))
    expect(failed).to_contain_text(re.compile("^Failed.*try 2.*rows.csv"))
    expect(skipped).to_contain_text(
        re.compile("^Rows skipped.*3 rows, 2 skipped.*Line 3: .*lost.*Line 4: .*gone")
    )
    skipped.get_by_role("link").click()
    expect(rows(page, "Rows to look at").filter(has_text="Skipped")).to_have_count(2)


def test_a_dry_runs_link_leads_to_its_log_and_to_no_other_result(deployment, server, page):
    server.log_in(page, "viewer")
    page.goto(task_link(deployment, "orders.plan"))
    expect(page.locator(".empty")).to_contain_text("A dry run stores nothing")
    expect(page.get_by_role("link", name="Task log")).to_have_attribute(
        "href", re.compile("orders/runs/.*/plan")
    )
    expect(page.locator("table")).to_have_count(0)


def test_a_link_of_the_released_form_still_opens_its_result(server, open_view):
    page = open_view("overview")
    page.goto(f"{server.url}/lineage/?dag=orders&task=mapped")
    expect(page.locator(".result-head")).to_contain_text("orders › mappedFailed")


def test_each_figure_of_the_overview_leads_to_a_list_of_that_length(open_view):
    page = open_view("")
    expect(page.locator(".trend circle")).to_have_count(1)
    for link, name in (
        (page.locator("[data-figure='Open findings']"), "Findings"),
        (page.locator("[data-figure='Failed checks']"), "Latest results"),
        (page.locator("[data-figure='Failed loads']"), "Recent loads"),
        (page.locator(".statuses a", has_text="Exempt"), "Tasks"),
        (rows(page, "By owner").filter(has_text="hilda").locator(".count").first, "Findings"),
    ):
        number = int(re.search(r"\d+", link.inner_text())[0])
        link.click()
        assert number > 0, name
        expect(rows(page, name)).to_have_count(number)
        page.go_back()
    page.locator("[data-figure='Pending deliveries']").click()
    expect(rows(page, "Pending events").filter(has_text="receiver")).to_contain_text(["orders", "payroll"])
    assert page.faults == []


def test_one_search_finds_crawled_assets_columns_jobs_and_dags(open_view):
    page = open_view("explore?q=pay")
    for name, text in {"Columns": "gross_pay", "Jobs": "payroll.pay", "DAGs": "payroll"}.items():
        expect(card(page, name)).to_contain_text(text)
    expect(card(page, "Columns")).to_contain_text(shop.REDSHIFT)
    page.get_by_role("searchbox").fill("re")  # as in "redshift", which 1,500 namespaces hold
    expect(rows(page, "Datasets").first).to_contain_text("prod.public.hired")
    page.get_by_role("searchbox").fill("archive")
    page.get_by_role("link", name="old.public.archive").click()
    expect(rows(page, "Columns")).to_have_text("totalnumeric")
    page = open_view("asset?connection=warehouse&name=prod.public.revenue")
    expect(page.locator(".details h3")).to_have_text("prod.public.revenue")


def test_a_column_is_followed_through_the_graph(open_view):
    page = open_view(f"explore?node=d{key('orders')}&at=d{key('orders')}")
    expect(page.locator(".node.process", has_text="score")).to_have_attribute(
        "aria-label", re.compile("Last run succeeded")
    )
    expect(page.locator(".node.process", has_text="hire").locator(".sub")).to_have_text("Received · receiver")
    page.get_by_role("complementary").get_by_role("button", name="amount").click()
    expect(page.locator(".node.reached", has_text="hired").locator(".sub")).to_have_text("gross_pay")
    expect(page.locator(".node.perhaps", has_text="churn").locator(".sub")).to_have_text("any column")
    page.locator(".node.reached", has_text="revenue").filter(has_text="total").click()
    page.get_by_role("link", name="Impact").click()
    expect(page.locator(".result-head h2")).to_have_text("Downstream of total in prod.public.revenue")
    page.context.clear_cookies()
    page.get_by_role("button", name="Download CSV").click()
    expect(page.get_by_role("alert")).to_contain_text("You are not signed in")


def test_all_the_readers_of_a_hub_are_paged_and_its_impact_has_owners(server, open_view):
    page = open_view(f"explore?node=d{key('hub')}&at=d{key('hub')}&downstream=1460")
    readers = page.get_by_role("complementary")
    readers.get_by_role("button", name="Next").click()
    page.wait_for_url(re.compile("downstream=1480"))
    page.reload()
    expect(readers).to_contain_text(re.compile("report 1499.*1,481–1,500 of 1,500"))
    readers.get_by_role("link", name="Impact").click()
    page.get_by_role("link", name="team1 500").click()
    expect(card(page, "Jobs")).to_contain_text("1–15 of 500")
    text = server.session().get(f"{server.url}/lineage/api/impact/{key('hub')}/csv").text
    assert sum(each["owners"] == "team1" for each in csv.DictReader(text.splitlines())) == 500


def test_the_catalog_is_searched_and_paged_and_markup_stays_text(open_view):
    page = open_view("catalog?datasets=30")
    expect(card(page, "Connections")).to_contain_text("glue-euglue1Time unknown")
    page.get_by_role("navigation", name="Pages of batch").get_by_role("button", name="Next").click()
    expect(rows(page, "Datasets").first).to_contain_text("t01")
    expect(page.get_by_role("navigation", name="Pages of datasets")).to_contain_text("1–10 of")
    page.get_by_role("searchbox").fill("BONUSES")
    card(page, "Datasets").get_by_role("button", name="bonuses").click()
    page.get_by_role("complementary").get_by_role("button", name=shop.HOSTILE).click()
    expect(page.locator(".details h3")).to_have_text(shop.HOSTILE)

    page.get_by_role("link", name="Rejected events").click()
    card(page, "Rejected process events").get_by_role("button", name="Next").click()
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("23 of 23")
    page.get_by_text("Payload").first.click()
    expect(page.locator("pre").first).to_have_text(shop.HOSTILE)
    assert page.faults == []


def test_times_are_in_the_zone_that_was_chosen_in_airflow(open_view):
    page = open_view("checks")
    expect(page.locator("time").first).to_contain_text("UTC")
    page.evaluate("localStorage.setItem('timezone', JSON.stringify('Asia/Kolkata'))")
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator("time").first).to_contain_text("GMT+5:30")
    page.evaluate("localStorage.removeItem('timezone')")


def test_a_mistyped_catalog_is_an_error_in_sight_and_the_tab_can_be_refreshed(deployment, server, open_view):
    page = open_view("rejected")
    expect(rows(page, "Rejected process events")).to_have_count(20)
    with moved_away(deployment.catalog):
        page.get_by_role("button", name="Next").click()
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
        page.get_by_role("link", name="Overview").click()
        expect(page.locator("main").get_by_role("alert")).to_contain_text(
            f"There is no catalog at {deployment.catalog}"
        )
        answer = server.session("ann").get(f"{server.url}/lineage/api/overview")
        assert (answer.status_code, answer.json()) == (503, {"detail": "The catalog cannot be read."})
        assert not deployment.catalog.exists()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".figure")).to_have_count(5)


def test_while_the_catalog_cannot_follow_airflow_the_page_says_so(deployment, open_view):
    with Catalog(str(deployment.catalog)) as catalog:
        catalog.observed.record([seen(1, task="deleted")])
        with catalog.transaction():
            page = open_view("overview")
            notice = page.get_by_role("note").filter(has_text="These figures are out of date")
            expect(notice).to_be_visible(timeout=20_000)
        page.get_by_role("button", name="Refresh").click()
        expect(notice).to_have_count(0)
        assert "deleted" not in [job.task for job in catalog.graph().tasks()]


def test_an_empty_catalog_shows_nothing_green_and_says_what_to_do(deployment, open_view):
    with moved_away(deployment.catalog):
        with Catalog(str(deployment.catalog), create=True):
            pass
        page = open_view("overview")
        # The failures are Airflow's, which needs no catalog to know them.
        expect(page.locator(".figure .value")).to_have_text(["–", "–", "3", "2", "–"])
        expect(page.locator(".good")).to_have_count(0)
        for tab, advice in {
            "Explore": "airflow-lineage load",
            "Coverage": "LineageCoverageOperator",
            "Findings": "No run has been recorded",
            "Catalog": "airflow-lineage load",
            "Rejected events": "LineageEventReceiverOperator",
        }.items():
            page.get_by_role("navigation", name="Sections").get_by_role("link", name=tab).click()
            expect(page.locator(".empty")).to_contain_text(advice)
        expect(open_view("checks?dag=other").locator(".empty")).to_contain_text("CorrelationCheckOperator")
