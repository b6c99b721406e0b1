"""A real browser for tests: the Chromium on PATH, driven by Playwright. `.ci/run` installs it.

def test_narrow(browser, cli):
    tab = browser(cli.path("report.html").as_uri(), width=360)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
"""

import asyncio
import shutil
from contextlib import ExitStack, contextmanager

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = ("--disable-gpu", "--disable-quic")  # Playwright itself turns off updates and background traffic.


def chromium_path():
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=_FLAGS)


@pytest.fixture(scope="module")
def chromium():
    if not chromium_path():
        pytest.skip("needs Chromium on PATH")
    with launched() as running, pytest.MonkeyPatch.context() as patch:
        patch.setattr(asyncio, "run", _beside_playwright(asyncio.run))
        yield running


@pytest.fixture
def browser(chromium):
    """Opens an address in a Playwright page with a profile of its own. Other keywords go to `new_context`."""
    with ExitStack() as profiles:

        def open_tab(address, *, width=1280, height=900, **options):
            profile = profiles.enter_context(
                chromium.new_context(viewport={"width": width, "height": height}, **options)
            )
            tab = profile.new_page()
            tab.goto(address)
            return tab

        yield open_tab


def _beside_playwright(run):
    """Playwright leaves its event loop marked as running, which would keep a command in this process from starting."""

    def run_anyway(*arguments, **options):
        theirs = asyncio._get_running_loop()
        asyncio._set_running_loop(None)
        try:
            return run(*arguments, **options)
        finally:
            asyncio._set_running_loop(theirs)

    return run_anyway
