"""An erased actor's name leaves other people's messages."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.privacy import erasure
from notifyhub.privacy.models import Erasure
from tests.privacy.conftest import erase

# No search for the name would find what this makes of it.
WHO = '{{ actor.name | default: "someone" | upcase | slice: 0, 7 }}: {{ data.text }}'
ALL = "{{ digest.actors | map: 'name' | join: ',' }} of {{ digest.actor_count }}"


def define(hub, body=WHO, **settings):
    content = {"in_app": {"title": "Hi", "body": body}, "sms": {"body": body}}
    wrote = {"category": "orders", "channels": ["in_app", "sms"], "templates": {"en": content}}
    hub.catalog(wrote=wrote | settings)


def kept(hub, notification):
    return [d["content"] and d["content"]["body"] for d in hub.deliveries(notification)]


@pytest.fixture
def actor(hub):
    define(hub)
    hub.user("other", name="Other")
    return hub.user("quentin", name="Quentin Quokka")


@pytest.mark.parametrize("archived", [False, True])
def test_the_inbox_and_the_kept_content_lose_the_name_and_nothing_else(hub, actor, archived):
    reader = hub.user()
    theirs, others = (hub.post("wrote", reader, actor=id) for id in ("quentin", "other"))
    unnamed = hub.post("order", reader, "sms", actor="quentin")
    hub.drain()
    if archived:
        hub.archive()
    assert sorted(hub.bodies(reader)) == ["OTHER: hi", "QUENTIN: hi"]

    erase(hub, actor)

    assert sorted(hub.bodies(reader)) == ["OTHER: hi", "SOMEONE: hi"]
    assert kept(hub, theirs) == [None, None]
    assert kept(hub, others) + kept(hub, unnamed) == ["OTHER: hi", "OTHER: hi", "Text: hi"]
    assert hub.api("GET", f"/notifications/{theirs['id']}").json()["actor"] is None
    assert "QUENTIN" not in hub.api("GET", f"/users/{reader['id']}/export").text.upper()


def test_a_message_that_waits_goes_without_them(hub, actor):
    waiting = hub.post("wrote", hub.user(), "sms", actor="quentin")
    erase(hub, actor)
    hub.drain()
    assert kept(hub, waiting) == ["SOMEONE: hi"]


def test_an_inbox_message_that_cannot_be_rendered_again_is_withdrawn(hub, actor):
    define(hub, sensitive=["text"])
    reader = hub.user()
    hub.send("wrote", reader, actor="quentin")

    erase(hub, actor)

    assert hub.bodies(reader) == []


def test_a_digest_that_another_event_carried_loses_the_name(hub, actor):
    define(hub, ALL, digest={"window": "5m"})
    reader = hub.user()
    with time_machine.travel(timezone.now(), tick=False) as clock:
        _, carrier = (hub.post("wrote", reader, actor=id) for id in ("quentin", "other"))
        hub.drain()
        clock.shift(timedelta(minutes=5))
        hub.drain()
        hub.archive()
        assert hub.bodies(reader) == ["Quentin Quokka,Other of 2"]
        assert "actor_id" not in hub.api("GET", f"/users/{reader['id']}/export").text

        erase(hub, actor)

        assert hub.bodies(reader) == ["Other of 2"]
        assert kept(hub, carrier) == [None, None]


@pytest.mark.parametrize("priority", ["high", "bulk"])
def test_the_sweep_finishes_what_a_request_had_no_time_for(hub, actor, monkeypatch, priority):
    define(hub, priority=priority)
    readers = [hub.user() for _ in range(5)]
    for key in ("a", "b"):
        body = {"type": "wrote", "idempotency_key": key, "actor": "quentin", "data": {"text": "hi"}}
        reply = hub.api("POST", "/broadcasts", body | {"user_ids": [r["id"] for r in readers]})
        assert reply.status_code == 202
        hub.post("wrote", readers[0], actor="quentin")
    hub.drain()
    monkeypatch.setattr("notifyhub.privacy.batches.BATCH", 2)
    monkeypatch.setattr(erasure, "IN_REQUEST", 0)

    def bodies():
        return [body for reader in readers for body in hub.bodies(reader)]

    erase(hub, actor)
    assert "QUENTIN: hi" in bodies()
    for _ in range(20):
        erasure.sweep(seconds=0)

    assert bodies() == ["SOMEONE: hi"] * 12
    assert Erasure.objects.get().reached_as_actor is None


def test_the_export_counts_what_they_caused_and_names_no_reader(hub, actor):
    reader = hub.user("the-reader")
    hub.send("wrote", reader, actor="quentin")
    hub.archive()
    hub.post("wrote", reader, actor="quentin"), hub.post("wrote", reader, actor="other")

    export = hub.api("GET", "/users/quentin/export")

    (entry,) = export.json()["as_actor"]
    assert (entry["type"], entry["count"]) == ("wrote", 2)
    assert entry["first"] < entry["last"]
    assert "the-reader" not in export.text
