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
BROWSERS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), {"args": QUIET}),
    "firefox": (("firefox-esr", "firefox"), {"channel": "moz-firefox"}),
}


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


@pytest.fixture(scope="package")
def playwright():
    expect.set_options(timeout=30_000)
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="package", params=BROWSERS)
def browser(request, playwright):
    """The system's own: Playwright drives an unpatched Firefox over WebDriver BiDi."""
    programs, options = BROWSERS[request.param]
    if not (program := next(filter(None, map(shutil.which, programs)), None)):
        pytest.skip(f"there is no {request.param} on the PATH")
    with getattr(playwright, request.param).launch(executable_path=program, **options) as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if it throws or asks any other server for anything."""
    faults = []
    with ExitStack() as stack:

        def open_page(url, **options):
            home = httpx.URL(str(url)).netloc
            usual = {"locale": "en-GB", "timezone_id": "UTC"}
            page = stack.enter_context(browser.new_context(**usual | options)).new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda r: httpx.URL(r.url).netloc == home or faults.append(r.url))
            page.clock.install()
            page.goto(str(url), wait_until="domcontentloaded")
            return page

        yield open_page
    assert not faults
