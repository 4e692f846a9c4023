import pytest

from tests.broadcasts.desk import BroadcastDesk


@pytest.fixture
def desk(hub):
    return BroadcastDesk(hub)


@pytest.fixture
def small_chunks(monkeypatch):
    """Ten people are then a large broadcast, of which the request writes four."""
    monkeypatch.setattr("notifyhub.broadcasts.expansion.CHUNK", 2)
    monkeypatch.setattr("notifyhub.broadcasts.expansion.STRETCH", 4)
