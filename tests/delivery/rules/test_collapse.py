"""Collapse keys and cooldowns."""

from datetime import timedelta
from functools import partial

import pytest
import time_machine
from django.utils import timezone

from notifyhub.catalog.current import current_catalog
from notifyhub.delivery import rules
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import leases
from notifyhub.delivery.rules.recipient_locks import BUSY
from notifyhub.delivery.send.jobs import load_notifications, make_jobs
from tests.delivery.rides import SENT, WAITING, chain, go_online
from tests.support.hub import everywhere
from tests.support.races import at_once

SUPERSEDED, COOLDOWN = ("skipped", "superseded"), ("skipped", "cooldown")
KEY = "ride-{{ data.ride }}"


@pytest.fixture(autouse=True)
def clock(hub):
    hub.catalog(
        arriving=chain(collapse_key=KEY, cooldown="5m"),
        status=everywhere("orders", channels=["in_app", "push"], collapse_key=KEY),
        nudge=everywhere("orders", channels=["push"], cooldown="5m"),
    )
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def user(hub):
    return hub.user()


@pytest.fixture
def post(hub, user):
    def post(type, text="hi", ride=1, ago=0, **fields):
        at = (timezone.now() - timedelta(seconds=ago)).isoformat()
        return hub.post(type, user, data={"text": text, "ride": ride}, occurred_at=at, **fields)

    return post


@pytest.fixture
def send(hub, post):
    def send(*arguments, **fields):
        notification = post(*arguments, **fields)
        hub.drain()
        return notification

    return send


def pushes(hub):
    return [message.body for message in hub.sandbox.messages("apns")]


def test_the_newest_in_the_queue_goes_whatever_the_order_of_arrival(hub, user, post):
    middle, newest, oldest = (post("status", f"{ago} ago", ago=ago) for ago in (2, 1, 3))
    post("status", "another ride", ride=2, ago=9)
    hub.post("status", hub.user(), "in_app", data={"text": "another user", "ride": 1})

    hub.drain()

    assert hub.standing(middle) == hub.standing(oldest) == [SUPERSEDED] * 2
    assert newest["id"] in hub.delivery(oldest)["events"][-1]["detail"]
    assert sorted(pushes(hub)) == sorted(hub.bodies(user)) == ["1 ago", "another ride"]


def test_an_event_that_arrives_after_a_newer_one_has_gone_is_not_sent(hub, user, send, clock):
    send("status", "newer")
    clock.shift(timedelta(hours=1))

    late = send("status", "older", ago=3601)

    assert hub.standing(late) == [SUPERSEDED] * 2
    assert pushes(hub) == hub.bodies(user) == ["newer"]


def test_another_type_replaces_it_in_the_inbox_on_the_device_and_in_its_chain(
    hub, user, send, gateway
):
    arriving = send("arriving", "almost there", ago=1)
    socket = gateway.connect(user)
    old = socket.message()

    send("status", "cancelled")

    update = socket.next("update")
    assert (update["id"], update["withdrawn"]) == (old["id"], True)
    assert socket.message()["body"] == "cancelled"
    assert (hub.bodies(user), hub.inbox(user)["unread_count"]) == (["cancelled"], 1)
    assert [push.collapse_id for push in hub.sandbox.messages("apns")] == ["ride-1"] * 2
    assert hub.standing(arriving) == [SENT, SENT, SUPERSEDED]


def test_a_requests_own_key_wins_and_works_for_any_type(hub, user, send):
    send("status", "old", ago=1, collapse_key="mine")

    send("order", channel="sms", collapse_key="mine")

    assert hub.bodies(user) == []


def test_messages_that_wait_are_replaced_without_waiting(hub, user, post, send):
    tomorrow = (timezone.now() + timedelta(days=1)).isoformat()
    first = post("status", ago=3, send_at=tomorrow)
    second = post("status", ago=2, send_at=tomorrow)
    assert hub.standing(first) == [SUPERSEDED] * 2

    hub.api("PATCH", f"/users/{user['id']}/preferences", {"paused_until": tomorrow})
    third = send("status", ago=1)

    assert hub.standing(second) == [SUPERSEDED] * 2
    assert hub.standing(third) == [("scheduled", "paused")] * 2


def test_a_cancelled_message_replaces_nothing(hub, post):
    post("status", "older", ago=1)
    hub.api("POST", f"/notifications/{post('status', 'newer')['id']}/cancel")

    hub.drain()

    assert pushes(hub) == ["older"]


def test_a_newer_message_waits_while_an_older_one_is_in_flight(hub, send, clock):
    older = send("status", "older", ago=1)
    flying = Delivery.objects.filter(notification=older["id"], channel="push")
    flying.update(status="sending")

    newer = send("status", "newer")
    assert hub.standing(newer) == [SENT, ("scheduled", "ordering")]

    flying.update(status="queued")  # its attempt failed
    clock.shift(1)
    hub.drain()
    assert (hub.standing(older)[1], hub.standing(newer)[1]) == (SUPERSEDED, SENT)


def test_a_repeat_is_stopped_before_it_can_replace_anything(hub, user, post, send, clock):
    go_online(user)
    first = send("arriving", "first", ago=1)
    clock.shift(2)
    repeat = post("arriving", "repeat")  # still queued when the first one's push is judged

    hub.drain()

    assert hub.standing(repeat) == [COOLDOWN] * 3
    assert hub.standing(first) == [SENT, SENT, WAITING]
    assert hub.bodies(user) == pushes(hub) == ["first"]


def test_a_cooldown_is_for_one_type_user_and_key_and_it_ends(hub, user, send, clock):
    def reason(type, **fields):
        return hub.delivery(send(type, **fields))["reason"]

    assert [reason("arriving"), reason("arriving", ride=2), reason("nudge")] == [None] * 3
    assert hub.send("nudge", hub.user())["reason"] is None
    clock.shift(299)
    preview = hub.api("POST", "/notifications/preview", {"type": "nudge", "user_id": user["id"]})
    assert preview.json()["deliveries"][0]["reason"] == "cooldown"
    assert [reason("arriving"), reason("nudge")] == ["cooldown"] * 2
    clock.shift(1)
    assert [reason("arriving"), reason("nudge")] == [None] * 2


def test_a_message_that_failed_starts_no_cooldown_and_a_retry_is_no_repeat(hub, send, clock):
    hub.sandbox.fail("apns", error="PayloadTooLarge")
    assert hub.standing(send("nudge")) == [("failed", "rejected")]
    hub.sandbox.fail("apns", error="ServiceUnavailable")
    retried = send("nudge")

    clock.shift(5)
    hub.drain()

    assert hub.standing(retried) == [SENT]


@pytest.mark.parametrize("type", ["nudge", "status"])
def test_concurrent_workers_let_exactly_one_through(hub, post, type):
    for ago in range(8):
        post(type, ago=ago, channel="push")
    now = timezone.now()
    claimed = leases.claim("push.high", [], 8, now)
    load_notifications(claimed)
    jobs = make_jobs(claimed, current_catalog(), now)

    def decide(job):
        """A worker that finds the person's lock taken for too long tries again."""
        while (decided := rules.decide([job])) and decided[job].detail == BUSY:
            pass
        return decided

    decisions = at_once(*(partial(decide, job) for job in jobs))

    assert sorted(map(len, decisions)) == [0] + [1] * 7


def test_data_that_the_key_cannot_be_made_from_is_refused(hub, user):
    hub.catalog(odd=everywhere("orders", collapse_key="{{ 6 | divided_by: data.n }}"))
    body = {"type": "odd", "user_id": user["id"], "idempotency_key": "k", "data": {"n": 0}}

    answer = hub.api("POST", "/notifications", body)

    assert (answer.status_code, "collapse_key" in answer.json()["detail"]) == (400, True)


def test_a_newer_message_that_is_not_sent_replaces_nothing(hub, user, send):
    hub.api(
        "PATCH", f"/users/{user['id']}/preferences", {"categories": {"offers": {"push": False}}}
    )
    send("offer", "unwanted", channels=["push"], collapse_key="ride-1")

    send("status", "older", ago=5)

    assert pushes(hub) == ["older"]


def test_a_critical_message_is_not_replaced_by_one_that_only_waits(hub, post):
    later = (timezone.now() + timedelta(hours=1)).isoformat()
    post("alert", "critical", ago=5, channels=["push"], collapse_key="ride-1")
    post("status", "waiting", send_at=later)

    hub.drain()

    assert pushes(hub) == ["critical"]


def test_an_event_dated_far_ahead_does_not_silence_its_key(hub, send, clock):
    send("status", "misdated", ago=-86_400)
    clock.shift(1)
    send("status", "next")
    assert pushes(hub) == ["misdated", "next"]
