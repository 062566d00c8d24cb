import shutil
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from monitor.config import load_settings
from monitor.store.database import open_database
from monitor.web.server import dashboard

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]


@pytest.fixture
def serve():
    """Starts a real server on a free port, and gives a client for it."""
    with ExitStack() as stack:

        def start(location="monitor.db", **options):
            web = load_settings(web__port=0, **options).web
            url = stack.enter_context(dashboard(location, web))
            return stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))

        yield start


@pytest.fixture
def db():
    with open_database("monitor.db", write=True) as database:
        yield database


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("there is no Chromium on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if it throws or asks any other server for anything."""
    faults = []
    with ExitStack() as stack:

        def open_page(url, **options):
            home = str(httpx.URL(str(url)).copy_with(raw_path=b"/"))
            usual = {"locale": "en-GB", "timezone_id": "UTC"}
            page = stack.enter_context(browser.new_context(**usual | options)).new_page()
            page.on("pageerror", faults.append)
            page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent.url))
            page.clock.install()
            page.goto(str(url), wait_until="domcontentloaded")
            return page

        yield open_page
    assert not faults
