import json
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest
import time_machine
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.core import broker
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import tick
from notifyhub.delivery.queue.transitions import Change, locked, write
from notifyhub.delivery.send.sender import Sender
from notifyhub.inbox.models import Gateway
from tests.delivery.rides import DELIVERED, NOT_NEEDED, SENT, WAITING, chain, display, go_online
from tests.support.races import at_once

ON_FAILURE = [{"channel": "sms"}]


@pytest.fixture(autouse=True)
def clock(hub):
    hub.catalog(ride=chain(expires_after="3m"), code=chain("push", ON_FAILURE, expires_after="1h"))
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def after(hub, clock):
    def standing(seconds, notification):
        clock.shift(seconds)
        hub.drain()
        return hub.standing(notification)

    return standing


def test_each_step_goes_at_its_time_while_nothing_is_confirmed(hub, after):
    ride = hub.post("ride", go_online(hub.user()))

    assert after(0, ride) == after(1.9, ride) == [SENT, WAITING, WAITING]
    assert after(0.2, ride) == after(27.8, ride) == [SENT, SENT, WAITING]
    assert after(0.2, ride) == [SENT, SENT, SENT]
    assert [message.channel for message in hub.sandbox.messages()] == ["push", "sms"]
    assert [delivery["step"] for delivery in hub.deliveries(ride)] == [0, 1, 2]


def test_an_ack_on_the_socket_ends_the_chain(hub, gateway, after):
    user = hub.user()
    socket, ride = gateway.connect(user), hub.post("ride", user)
    hub.drain()

    socket.ack(socket.message())

    assert hub.standing(ride) == after(31, ride) == [DELIVERED, NOT_NEEDED, NOT_NEEDED]
    assert hub.deliveries(ride)[2]["events"][-1]["detail"] == "It was confirmed by in_app."
    assert hub.sandbox.messages() == []


def test_someone_offline_gets_the_push_at_once_and_its_receipt_spares_the_sms(hub, after):
    ride = hub.post("ride", hub.user())

    assert after(0, ride) == [SENT, SENT, WAITING]
    assert [event["detail"] for event in hub.deliveries(ride)[1]["events"][:2]] == [
        "Step 1 goes if nothing is confirmed in 2s.",
        "Brought forward (in_app: offline).",
    ]
    display(hub, hub.sandbox.messages()[0])
    assert hub.standing(ride) == [SENT, DELIVERED, NOT_NEEDED]


def test_only_a_live_gateways_socket_for_the_right_app_counts_as_online(hub, after):
    hub.catalog(ride=chain(steps=[{"channel": "sms", "after": "9s"}], apps=["rider"]))
    stranded = go_online(hub.user(), "rider")
    Gateway.objects.update(seen_at=timezone.now() - timedelta(minutes=1))

    for app, sms in {"rider": WAITING, "": WAITING, "driver": SENT}.items():
        assert after(0, hub.post("ride", go_online(hub.user(), app))) == [SENT, sms]
    assert after(0, hub.post("ride", stranded)) == [SENT, SENT]


def test_a_step_goes_at_once_only_when_everything_before_it_is_out(hub, after):
    no_address, no_in_app = ("skipped", "no_address"), {"categories": {"orders": {"in_app": False}}}
    waiting = go_online(hub.user(devices=[]))
    dead_phone = hub.user(devices=[{"platform": "apns", "token": "dead01"}], preferences=no_in_app)

    assert after(0, hub.post("ride", waiting)) == [SENT, no_address, WAITING]
    assert after(0, hub.post("ride", hub.user(devices=[]))) == [SENT, no_address, SENT]
    assert after(0, hub.post("code", hub.user(devices=[]))) == [no_address, SENT]
    assert after(0, hub.post("ride", dead_phone)) == [
        ("skipped", "opted_out"),
        ("failed", "invalid_address"),
        SENT,
    ]


def test_a_step_with_no_time_goes_only_on_failure_and_still_ends(hub, after):
    dead, alive = ({"platform": "apns", "token": token} for token in ("dead01", "aa"))
    half = hub.post("code", hub.user(devices=[dead, alive]))
    failed = hub.post("code", hub.user(devices=[{"platform": "apns", "token": "dead02"}]))

    assert after(0, failed)[1] == SENT
    assert after(3599, half)[2] == WAITING
    assert after(1, half)[2] == NOT_NEEDED


def test_devices_that_fail_in_concurrent_transactions_bring_the_next_step_forward(hub):
    code = hub.post(
        "code", hub.user(devices=[{"platform": "apns", "token": t} for t in ("aa", "bb")])
    )
    both_locked = Barrier(2)

    @transaction.atomic
    def fail(token):
        (delivery,) = locked(Delivery.objects.filter(address=token))
        both_locked.wait(30)
        write([Change(delivery, "failed", "rejected")], timezone.now())

    at_once(lambda: fail("aa"), lambda: fail("bb"))

    assert hub.standing(code)[2] == ("queued", None)


def test_a_step_is_checked_again_as_it_is_sent(hub, after):
    user = go_online(hub.user())
    confirmed, refused = hub.post("ride", user), hub.post("ride", user)
    hub.drain()
    Delivery.objects.filter(notification=confirmed["id"], step=0).update(status="delivered")
    hub.api(
        "PATCH", f"/users/{user['id']}/preferences", {"categories": {"orders": {"push": False}}}
    )

    assert after(2, confirmed) == [DELIVERED, NOT_NEEDED, NOT_NEEDED]
    assert hub.standing(refused) == [SENT, ("skipped", "opted_out"), WAITING]
    assert after(180, refused)[2] == ("skipped", "expired")


def test_a_confirmation_also_ends_the_retries_of_an_earlier_step(hub, after):
    hub.catalog(ride=chain("push", [{"channel": "sms", "after": "500ms"}]))
    hub.sandbox.fail("apns", error="ServiceUnavailable")
    ride = hub.post("ride", hub.user())
    hub.drain()

    assert after(0.5, ride) == [("scheduled", "retry"), SENT]
    hub.receipts(lambda: hub.standing(ride) == [NOT_NEEDED, DELIVERED])


def test_a_chain_counts_from_send_at_and_can_be_cancelled_or_narrowed(hub, after):
    user, start = go_online(hub.user()), timezone.now() + timedelta(minutes=1)
    later = hub.post("ride", user, send_at=start.isoformat())
    cancelled = hub.post("ride", user)
    hub.api("POST", f"/notifications/{cancelled['id']}/cancel")

    assert after(0, hub.post("ride", user, "sms")) == [SENT]
    assert after(61, later) == [SENT, WAITING, WAITING]
    assert hub.standing(cancelled) == [("skipped", "cancelled")] * 3


def test_steps_that_quiet_hours_held_together_keep_their_distance(hub, clock, after, settings):
    settings.QUIET_SPREAD = timedelta()
    hub.catalog(ride=chain("push", [{"channel": "sms", "after": "30s"}], quiet_hours="hold"))
    clock.move_to(datetime(2027, 3, 1, 7, tzinfo=UTC))
    ride = hub.post(
        "ride", hub.user(preferences={"quiet_hours": {"start": "22:00", "end": "08:00"}})
    )

    assert after(30, ride) == [("scheduled", "quiet_hours")] * 2
    assert after(3570, ride) == [SENT, WAITING]
    assert after(30, ride) == [SENT, SENT]


def test_the_tick_books_a_task_for_the_moment_of_each_coming_step(hub, redis_client, monkeypatch):
    monkeypatch.setattr(broker, "_skip_until", 0)
    hub.post("ride", hub.user())

    tick.tick()

    (task,) = redis_client.lrange("push.high", 0, -1)
    eta = datetime.fromisoformat(json.loads(task)["headers"]["eta"])
    assert timedelta() < eta - Delivery.objects.get(step=1).due_at <= timedelta(seconds=0.2)
    assert not redis_client.llen("sms.high")


def test_a_preview_shows_the_chain(hub):
    body = {"type": "ride", "user_id": hub.user()["id"], "data": {"text": "hi"}}

    answer = hub.api("POST", "/notifications/preview", body).json()

    shown = [(d["channel"], d["decision"], d["reason"]) for d in answer["deliveries"]]
    assert shown == [
        ("in_app", "send", None),
        ("push", "hold", "fallback"),
        ("sms", "hold", "fallback"),
    ]


def test_queries_do_not_grow_with_a_batch_and_a_plain_type_pays_for_none_of_this(hub):
    hub.catalog(ride=chain(cooldown="5m", collapse_key="ride"))

    def queries(type, channel, count):
        for _ in range(count):
            hub.post(type, hub.user())
        with CaptureQueriesContext(connection) as captured:
            Sender(f"{channel}.high").run()
        return [query["sql"] for query in captured if "catalog_" not in query["sql"]]

    plain = "\n".join(queries("order", "email", 1))
    assert len(queries("ride", "in_app", 8)) == len(queries("ride", "in_app", 1))
    for mark in ("caplock", "inbox_", "NO KEY UPDATE", '"queue_delivery"."step_after"'):
        assert mark not in plain
