"""No chore on the control and background queues starves another."""

import json
from datetime import timedelta
from threading import Barrier

import time_machine
from django.utils import timezone

from notifyhub.campaigns import background
from notifyhub.core import broker, time_slices
from notifyhub.core.ids import new_id
from notifyhub.delivery.history import sensitive
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.queue import tick
from notifyhub.delivery.receipts import reconcile
from notifyhub.delivery.tasks import seek_evidence
from notifyhub.providers.routing import provider_named
from tests.support.hub import everywhere


def waiting(redis_client, queue="background"):
    messages = reversed(redis_client.lrange(queue, 0, -1))
    return [json.loads(message)["headers"]["task"].rpartition(".")[2] for message in messages]


def test_one_copy_of_each_chore_waits_however_often_the_others_are_asked_for(redis_client):
    for _ in range(5):
        reconcile.wake_reconciler()
    for name in ("one", "two", "three"):
        broker.try_publish("background", name)
    background.wake()
    assert waiting(redis_client) == ["seek_evidence", "one", "two", "three", "advance"]


def test_a_long_chore_goes_to_the_back_of_the_queue_until_its_time_is_spent(redis_client):
    for name, more, seconds_left in [("long", True, 40), ("done", False, 40), ("spent", True, 2)]:
        time_slices.run_slice(name, lambda _, more=more: more, seconds_left)
    assert waiting(redis_client) == ["long"]


def test_vendors_are_asked_side_by_side_and_for_one_turn(hub, redis_client, monkeypatch):
    hub.sandbox.fate(None, silent=True)
    for number in range(2 * reconcile.BATCH):
        hub.post("order", channel="sms", to={"phone": f"+120255501{number:02}"})
    hub.drain()
    hub.hurry()
    twilio, together = provider_named("twilio"), Barrier(reconcile.BATCH)
    poll = twilio.poll
    monkeypatch.setattr(twilio, "poll", lambda id: (together.wait(20), poll(id))[1])
    monkeypatch.setattr(time_slices, "SLICE", 0)

    seek_evidence()

    assert len(hub.sandbox.requests(step="lookup")) == reconcile.BATCH
    assert waiting(redis_client) == ["seek_evidence"]


def test_secrets_are_erased_on_time_behind_many_that_are_still_needed(hub, monkeypatch):
    monkeypatch.setattr(sensitive, "SWEEP", 10)
    monkeypatch.setattr(sensitive, "SWEEP_FOR", 60)
    hub.providers("twilio", "smtp")  # a report can come for the SMS, and none for the email
    hub.catalog(code=everywhere("security", sensitive=["text"]))
    with time_machine.travel(timezone.now(), tick=False) as clock:
        hub.send("code", hub.user(), "sms")
        [text], [delivery] = Notification.objects.values(), Delivery.objects.values()
        for _ in range(50):
            copy = Notification.objects.create(**text | {"id": new_id(), "key_hash": new_id()})
            Delivery.objects.create(**delivery | {"id": new_id(), "notification_id": copy.id})
        clock.shift(timedelta(milliseconds=1))
        hub.send("code", hub.user(), "email")
        looks, kept = set(), []
        for _ in range(120):
            clock.shift(1)
            tick.tick()
            looks.add(Notification.objects.get(id=text["id"]).secrets_check_at)
            kept.append(Notification.objects.exclude(secrets={}).count())

    assert kept == [51] * 119 + [0]
    assert len(looks) < 12
