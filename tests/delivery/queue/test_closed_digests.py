"""A closed digest outlives the event that was to carry it."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone

from notifyhub.delivery.history import sensitive
from notifyhub.delivery.models import Delivery, Digest, Notification
from notifyhub.delivery.operations.cancel import cancel as cancel_deliveries
from notifyhub.delivery.queue import leases
from notifyhub.delivery.queue.transitions import Change, write
from tests.support.races import at_once
from tests.support.waiting import wait_for

BODY = {"body": "{{ data.text }}, {{ digest.count }} of {{ digest.events.size }}"}


@pytest.fixture
def clock(hub):
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def user(hub):
    return hub.user()


@pytest.fixture
def closed(hub, clock, user):
    """Ana, Bo and Cy's events in a closed digest, whose text waits to be tried again."""

    def closed(channels=("sms",), last=None, fault=None, **settings):
        templates = {"en": dict.fromkeys(channels, BODY)}
        liked = {"category": "orders", "channels": list(channels), "templates": templates}
        hub.catalog(liked=liked | {"digest": {"window": "5m"}} | settings)
        events = [
            hub.post("liked", user, data={"text": name}, **(last or {}) if name == "Cy" else {})
            for name in ("Ana", "Bo", "Cy")
        ]
        hub.drain()
        hub.sandbox.fail("twilio", **fault or {"error": "20429"})
        clock.shift(timedelta(minutes=5))
        hub.drain()
        return events

    return closed


def cancel(hub, *events):
    for event in events:
        assert hub.api("POST", f"/notifications/{event['id']}/cancel").status_code == 200


def later(hub, clock):
    clock.shift(timedelta(minutes=20))
    hub.drain()
    return sorted((message.vendor, message.body) for message in hub.sandbox.messages())


def test_the_next_newest_carries_the_rest_where_the_cancelled_one_had_not_left(hub, clock, closed):
    ana, bo, cy = closed(["push", "sms"])
    cancel(hub, cy)

    assert later(hub, clock) == [("apns", "Cy, 3 of 3"), ("twilio", "Bo, 2 of 2")]
    digest = hub.api("GET", f"/notifications/{ana['id']}").json()["digest"]
    assert digest["sent_as"] == {"push": cy["id"], "sms": bo["id"]}


def test_an_event_that_is_cancelled_after_the_close_is_left_out_and_carries_nothing(
    hub, clock, closed
):
    _, bo, cy = closed()
    cancel(hub, bo, cy)

    assert later(hub, clock) == [("twilio", "Ana, 1 of 1")]


def test_the_carrier_does_not_tell_of_a_cancelled_event(hub, clock, closed):
    cancel(hub, closed()[0])

    assert later(hub, clock) == [("twilio", "Cy, 2 of 2")]


def test_cancelling_them_all_sends_nothing(hub, clock, closed):
    closed()
    hub.api("POST", "/notifications/cancel", {"filter": {"type": "liked"}})

    assert later(hub, clock) == []


def test_cancels_at_once_leave_one_carrier(hub, clock, closed):
    _, *last_two = closed()
    rows = [Delivery.objects.filter(notification=event["id"]) for event in last_two]
    at_once(*(lambda chosen=chosen: cancel_deliveries(chosen, "test") for chosen in rows))

    assert later(hub, clock) == [("twilio", "Ana, 1 of 1")]


def test_a_digest_that_has_left_is_not_sent_again(hub, clock, closed):
    *_, cy = closed()
    later(hub, clock)
    cancel(hub, cy)

    assert later(hub, clock) == [("twilio", "Cy, 3 of 3")]


def test_a_carrier_that_expires_hands_over_too(hub, clock, closed):
    closed(last={"expires_at": (timezone.now() + timedelta(minutes=10)).isoformat()})

    assert later(hub, clock) == [("twilio", "Bo, 2 of 2")]


def test_a_digest_that_is_withdrawn_from_the_inbox_comes_back_without_the_event(hub, closed, user):
    cancel(hub, closed(["in_app"])[-1])
    hub.drain()

    assert hub.bodies(user) == ["Bo, 2 of 2"]


def test_secrets_are_kept_until_the_digest_has_left(hub, clock, closed):
    ana, _, cy = closed(sensitive=["text"])
    sensitive.erase_unneeded(timezone.now())
    cancel(hub, cy)

    assert later(hub, clock) == [("twilio", "Bo, 2 of 2")]
    sensitive.erase_unneeded(timezone.now())
    assert Notification.objects.get(id=ana["id"]).secrets == {}


def test_a_worker_that_digests_the_new_carrier_late_puts_it_back(hub, clock, closed):
    _, bo, cy = closed()
    Delivery.objects.filter(notification=bo["id"]).update(status="queued", reason="")
    (claimed,) = leases.claim("sms.high", [], 1, timezone.now())
    cancel(hub, cy)
    write([Change(claimed, "skipped", "digested")], timezone.now())

    assert later(hub, clock) == [("twilio", "Bo, 2 of 2")]


def test_a_carrier_that_is_replayed_does_not_tell_of_an_event_cancelled_meanwhile(
    hub, clock, closed
):
    cancel(hub, closed(retry={"attempts": 1}, fault={"error": "21408"})[0])
    assert hub.api("POST", "/dead-letters/replay", {"filter": {}}).json()["replayed"] == 1

    assert later(hub, clock) == [("twilio", "Cy, 2 of 2")]


def test_a_cooldown_does_not_stop_the_rest_of_the_digest_that_started_it(hub, clock, closed):
    cancel(hub, closed(["push", "sms"], cooldown="1h")[-1])

    assert later(hub, clock) == [("apns", "Cy, 3 of 3"), ("twilio", "Bo, 2 of 2")]


def test_dropping_a_backlog_does_not_rewrite_the_digests_of_earlier_days(hub, clock, closed):
    ana, *_ = closed()
    later(hub, clock)
    clock.shift(timedelta(days=2))
    hub.api("POST", "/notifications/cancel", {"filter": {"type": "liked"}})

    assert not Delivery.objects.get(notification=ana["id"]).cancelled


def test_dropping_a_backlog_drops_the_whole_of_a_digest_that_waits(hub, clock, closed):
    closed(["push", "sms"])
    hub.api("POST", "/notifications/cancel", {"filter": {"type": "liked"}})

    assert later(hub, clock) == [("apns", "Cy, 3 of 3")]


def test_a_cancel_locks_its_digests_in_the_order_that_workers_do(hub, closed):
    closed()
    for _ in range(2):
        hub.post("liked", hub.user(), data={"text": "Di"})
    hub.drain()
    first, *_, last = Digest.objects.order_by("group", "id")
    rows = Delivery.objects.filter(notification__digest__in=[first, last])
    rows.filter(notification__digest=first).update(status="skipped", reason="digested")

    with ThreadPoolExecutor() as threads, transaction.atomic():
        Digest.objects.select_for_update().get(id=first.id)
        cancelled = threads.submit(at_once, lambda: cancel_deliveries(rows, "test"))
        wait_for(someone_waits_for_a_lock)
        free = Digest.objects.select_for_update(skip_locked=True).filter(id=last.id).exists()

    assert free
    assert cancelled.result() == [1]


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.fetchone()
