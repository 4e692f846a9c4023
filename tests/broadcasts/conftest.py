import pytest

from tests.broadcasts.desk import BroadcastDesk
from tests.support.hub import CONTENT, IN_APP, everywhere


@pytest.fixture
def desk(hub):
    return BroadcastDesk(hub)


@pytest.fixture
def small_chunks(monkeypatch):
    """Ten people are then a large broadcast, of which the request writes four."""
    monkeypatch.setattr("notifyhub.broadcasts.expansion.CHUNK", 2)
    monkeypatch.setattr("notifyhub.broadcasts.expansion.STRETCH", 4)


@pytest.fixture
def ride(hub):
    """A push, and an SMS an hour later."""
    fallback = [{"channel": "sms", "after": "1h"}]
    templates = {"en": {channel: CONTENT[channel] for channel in ("push", "sms")}}
    hub.catalog(
        ride=everywhere("orders", channels=["push"], fallback=fallback, templates=templates)
    )


@pytest.fixture
def thread(hub):
    body = "{{ digest.count }}:{% for e in digest.events %} {{ e.data.text }}{% endfor %}"
    content = {"push": {"title": "New", "body": body}, "in_app": IN_APP["in_app"] | {"body": body}}
    digest = {"window": "10m", "key": "{{ data.doc }}"}
    hub.catalog(
        thread=everywhere("orders", channels=[*content], digest=digest, templates={"en": content})
    )
