"""Headless Chromium."""

import shutil

import pytest

from tests.support.services import unavailable


# Playwright keeps an event loop running in this thread, so it must not outlive the module that uses it.
@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        unavailable("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def tab(chromium):
    """One for all of a module's tests, since each new one costs a process and starts with an empty cache."""
    page = chromium.new_page(
        viewport={"width": 1280, "height": 800},
        locale="en-GB",
        timezone_id="UTC",
        permissions=["clipboard-read", "clipboard-write"],
    )
    page.requests, page.faults = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and page.faults.append(message.text))
    page.on("dialog", lambda dialog: (page.faults.append(dialog.message), dialog.dismiss()))
    return page


@pytest.fixture
def page(tab):
    """A blank, light page. Its `requests` and `faults` list what it fetched and what went wrong."""
    tab.goto("about:blank")
    tab.emulate_media(color_scheme="light")
    tab.requests, tab.faults = [], []
    return tab


@pytest.fixture
def open_file(page):
    """Opens a file, which must fetch nothing and log no error."""

    def open_(path):
        page.goto(path.as_uri())
        page.wait_for_selector("main > [aria-busy=false]")
        return page

    yield open_
    assert set(page.requests) == {page.url.partition("#")[0]}
    assert page.faults == []


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


def rows(page, name):
    return card(page, name).locator("tbody tr")


def words_broken(page):
    """The words of the page's tables that run over two lines."""
    return page.evaluate("""() => [...document.querySelectorAll("table")].flatMap((table) => {
        const texts = document.createTreeWalker(table, NodeFilter.SHOW_TEXT);
        const found = [];
        while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) found.push(word[0]);
        }
        return found;
    })""")


def expect(locator):
    """Playwright's assertions, which wait. Only the Airflow 3 environment has Playwright."""
    from playwright.sync_api import expect

    return expect(locator)
