"""Chromium for browser tests: the one on the PATH, else Debian's, else Playwright's own."""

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
    """None stands for Playwright's own build."""
    if not (_installed() or debian_program("chromium")):
        subprocess.run([sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"])
    return _installed()


@contextmanager
def open_page():
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=chromium_path(), args=LOOPBACK_ONLY
            )
        except Error as error:
            unavailable(f"chromium. {error.message.splitlines()[0]}")
        try:
            yield browser.new_page()
        finally:
            browser.close()


def _installed():
    return shutil.which("chromium") or shutil.which("chromium-browser")
