import pytest
from django.db import connection

from notifyhub.local.stack import Stack

pytest_plugins = ["tests.support.sandbox", "tests.support.hub", "tests.support.gateway"]

# These start many processes. Side by side they would starve each other of CPU, and time out.
STACKS = (
    "tests/benchmarks/",
    "tests/campaigns/test_stack.py",
    "tests/chaos/",
    "tests/deploy/test_compose.py",
    "tests/deploy/test_install.py",
    "tests/deploy/test_production.py",
    "tests/imports/test_stack.py",
    "tests/local/",
    "tests/test_manual.py",
    "tests/workers/",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process runs a whole file, and one runs all the stacks in turn."""
    for item in items:
        file = item.nodeid.partition("::")[0]
        is_stack = file.startswith(STACKS) or "stack" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group("stacks" if is_stack else file))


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
