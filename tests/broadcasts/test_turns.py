"""A broadcast delays nobody, and waits out trouble cheaply."""

from collections import Counter
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.campaigns import editing, lifecycle
from notifyhub.campaigns.pacing import pacer
from notifyhub.delivery.models import Chunk, Delivery, Stall
from notifyhub.delivery.operations import pauses
from notifyhub.delivery.queue import tick
from notifyhub.delivery.queue.claims import Claims
from notifyhub.monitoring import waiting
from notifyhub.producers.keys import create_key
from notifyhub.producers.models import Producer
from notifyhub.providers.models import ProviderState
from tests.broadcasts.desk import later, push, soon


def take(claims, room=1):
    """The type of what is claimed next."""
    claimed = claims.next(SimpleNamespace(room=room, rooms={}), timezone.now())
    return claimed[0].notification.type if claimed else None


def post_as(hub, producer, type, count):
    key, user = create_key(producer), hub.user()
    for number in range(count):
        body = {"type": type, "user_id": user["id"], "channels": ["push"]}
        hub.api("POST", "/notifications", body | {"idempotency_key": f"{type}{number}"}, key=key)


def queries(act):
    with CaptureQueriesContext(connection) as captured:
        act()
    return len(captured)


def waits():
    return {(wait.queue, wait.cause): wait.count for wait in waiting.read(timezone.now())}


def test_it_takes_turns_with_other_producers_and_gives_way_to_critical_messages(desk, hub):
    desk.followers(4)
    desk.broadcast()
    post_as(hub, "other", "order", 2)
    post_as(hub, "other", "alert", 2)
    claims = Claims("push.high")
    assert [take(claims) for _ in range(9)] == [
        *["alert"] * 2,
        *["comment", "order"] * 2,
        *["comment"] * 2,
        None,
    ]


def test_rows_broadcasts_and_campaigns_share_a_bulk_queue(desk, hub):
    hub.catalog(flyer=push("offers"))
    desk.followers(3)
    fields = {"name": "Spring", "type": "flyer", "audience": {"list": "doc:7"}}
    draft = editing.create(Producer.objects.get(), fields | {"data": {"text": "hi"}})
    lifecycle.launch(draft.pk)
    desk.release()
    desk.broadcast("news")
    post_as(hub, "other", "offer", 3)
    claims = Claims("push.bulk")
    assert [take(claims) for _ in range(9)] == ["offer", "news", "flyer"] * 3


@pytest.mark.parametrize("producer", ["shop", "other"])
def test_a_small_broadcast_does_not_wait_for_a_large_one(desk, monkeypatch, producer):
    monkeypatch.setattr("notifyhub.broadcasts.expansion.CHUNK", 1)
    people = desk.followers(120)
    desk.hub.catalog(small=push("orders"))
    desk.broadcast()
    desk.broadcast("small", user_ids=[people[0].external_id], key=create_key(producer))
    claims = Claims("push.high")
    assert "small" in (take(claims) for _ in range(90))


def test_an_urgent_claim_makes_one_query_while_no_broadcast_is_due(desk):
    desk.followers(1)
    desk.broadcast(send_at=soon(hours=1))
    desk.broadcast("news")
    assert queries(lambda: take(Claims("push.high"))) == 1


def test_open_broadcasts_are_no_work_for_the_tick_or_the_pacer(desk, hub, monkeypatch):
    def costs():
        pacer.review_runs(timezone.now())  # adds up the counts
        return queries(tick.tick), queries(lambda: pacer.review_runs(timezone.now()))

    woken, before = [], costs()
    monkeypatch.setattr(tick.wakeups.broker, "try_publish", lambda *task, **_: woken.append(task))
    desk.followers(1)
    hub.catalog(thread=push("orders", digest={"window": "1h"}))
    for _ in range(3):
        desk.broadcast("thread")
        desk.broadcast(send_at=soon(hours=1))
    hub.drain()
    woken.clear()
    assert (costs(), woken) == (before, [])
    assert waits() == {("push.high", "digest"): 3, ("push.high", "send_at"): 3}


def test_broadcasts_that_no_worker_takes_are_a_backlog_as_old_as_the_first(desk):
    desk.followers(2)
    desk.broadcast()
    with later(minutes=10):
        desk.broadcast()
        [wait] = waiting.read(timezone.now())
        assert (wait.cause, wait.count) == ("due", 4)
        assert (timezone.now() - wait.since).total_seconds() >= 600


@pytest.mark.usefixtures("small_chunks")
def test_in_an_outage_a_large_broadcast_waits_in_chunks_and_tries_one_at_a_time(desk, hub):
    people = desk.followers(10)
    ProviderState.objects.create(name="apns", opened_at=timezone.now(), probe_at=soon(hours=1))
    posted = desk.broadcast()
    desk.work()
    assert desk.standing(people[9]) == [("push", "scheduled", "provider_down")]
    assert (desk.counts(posted), Delivery.objects.count()) == ({"scheduled": 10}, 2)
    assert waits() == {("push.high", "provider_down"): 10}
    assert not Stall.objects.exists()

    before = set(Chunk.objects.values_list("id", flat=True))
    with later(minutes=5):
        hub.drain()
    assert len(before - set(Chunk.objects.values_list("id", flat=True))) == 1

    ProviderState.objects.all().delete()
    with later(minutes=10):
        hub.drain()
    assert desk.reached(*people)
    assert desk.counts(posted) == {"sent": 10}


@pytest.mark.usefixtures("small_chunks")
def test_an_operators_pause_holds_a_broadcast_until_the_resume(desk, hub):
    people = desk.followers(6)
    pauses.pause("type", "comment", "staff:ops")
    desk.broadcast()
    desk.work()
    held = Counter(desk.trace(person)["deliveries"][0]["paused_by"] for person in people)
    assert (held, waits()) == ({"type:comment": 6}, {("push.high", "paused"): 6})
    pauses.resume("type", "comment")
    hub.drain()
    assert desk.reached(*people)
