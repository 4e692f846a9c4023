import pytest

from notifyhub.catalog import STARTER
from notifyhub.catalog.applying import apply_file
from notifyhub.catalog.current import forget


@pytest.fixture
def starter(db):
    apply_file(STARTER)
    yield
    forget()
