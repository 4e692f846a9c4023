import pytest
from django.db import connection

from notifyhub.local.stack import Stack

pytest_plugins = ["tests.support.sandbox", "tests.support.hub", "tests.support.gateway"]


@pytest.fixture(scope="session")
def django_db_modify_db_settings(servers):
    """pytest-django asks for this just before it creates the test database."""


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Every process, with a database of its own. Tests share it, so leave it running."""
    with Stack(tmp_path_factory.mktemp("stack")) as running:
        yield running


@pytest.fixture
def page(monkeypatch):
    """A Playwright page in a fresh Chromium that reaches loopback only."""
    from tests.support.browser import open_page

    # Playwright keeps an event loop in this thread, which Django takes for asynchronous code.
    # For the same reason it lasts for one test, and not the session.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    with open_page() as opened:
        yield opened
        connection.close()  # Django keeps one for each event loop, and this one is about to go
