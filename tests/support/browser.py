"""Chromium for browser tests: one for each process, and a fresh profile for each page."""

import asyncio
import atexit
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

from playwright.sync_api import Error, sync_playwright

from tests.support.needs import debian_program, unavailable

LOOPBACK_ONLY = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@cache
def chromium_path():
    """None stands for Playwright's own build. The whole browser is the slowest to open a page."""
    found = (
        debian_program("chromium-headless-shell")
        or shutil.which("chromium-browser")
        or debian_program("chromium")
    )
    if not found:
        subprocess.run([sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"])
    return found


@contextmanager
def open_page():
    """Leaving closes the page, and any others that were opened meanwhile."""
    browser, loop = _browser()
    with _running_loop(loop):
        earlier = set(browser.contexts)
        try:
            yield browser.new_page()
        finally:
            for context in set(browser.contexts) - earlier:
                context.close()


@cache
def _browser():
    with _running_loop(None):
        playwright = sync_playwright().start()
        loop = asyncio.get_running_loop()
        try:
            browser = playwright.chromium.launch(
                executable_path=chromium_path(), args=LOOPBACK_ONLY
            )
        except Error as error:
            playwright.stop()
            unavailable(f"chromium. {error.message.splitlines()[0]}")

    @atexit.register
    def close():
        with _running_loop(loop):
            browser.close()
            playwright.stop()

    return browser, loop


@contextmanager
def _running_loop(loop):
    """Playwright leaves its event loop marked as running, which would break other tests.

    Django would refuse their queries as asynchronous, and `asyncio.run` would not start.
    """
    before = asyncio._get_running_loop()
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(before)
