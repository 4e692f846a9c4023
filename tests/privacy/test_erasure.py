from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from notifyhub.campaigns.models import ListMember, Location
from notifyhub.delivery.intake import accept
from notifyhub.delivery.models import Delivery, Digest, Notification
from notifyhub.delivery.queue import leases
from notifyhub.privacy import batches
from notifyhub.privacy import history as messages
from notifyhub.privacy.erasure import erase_user
from notifyhub.privacy.models import ErasedAddress, Erasure
from preferences.addresses import address_hash, text_hash
from preferences.consent import Origin
from preferences.models import Recipient, Suppression
from tests.privacy.conftest import EMAIL, PHONE, erase, sweep_after, traces
from tests.support.hub import everywhere

ORIGIN = Origin("producer:shop", "api")
DATA = {"text": "quokka data"}
CANCELLED = ("skipped", "cancelled")


def erase_elsewhere(user):
    """On another connection, as a request at the same moment would."""

    def run():
        try:
            erase_user(Recipient.objects.get(external_id=user["id"]), ORIGIN)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(run).result(timeout=10)


def test_nothing_of_the_person_is_left_in_any_column(hub, person, history):
    assert traces() >= {
        *(f"preferences_recipient.{c}" for c in ("external_id", "name", "email", "attributes")),
        *(f"queue_notification.{c}" for c in ("to", "data", "secrets", "collapse_key")),
        *("queue_delivery.address", "queue_delivery.content", "queue_event.detail"),
        *("delivery_attachment.content", "delivery_digest.sample", "preferences_device.token"),
        *("preferences_suppression.reason", "preferences_consentchange.actor"),
    }
    erase(hub, person)
    assert traces() == set()
    assert not ListMember.objects.exists()
    assert not Location.objects.exists()
    assert hub.api("GET", f"/users/{person['id']}").status_code == 404
    assert list(history.consent_changes.values_list("setting", "actor", "after")) == [
        ("categories.offers.email", "staff", False),
        ("erased", "producer:shop", True),
    ]
    sweep_after(minutes=2)
    assert not Digest.objects.exists()


def test_others_are_left_alone_even_at_the_same_address(hub, person):
    partner = hub.user(email=EMAIL)
    sent = [
        hub.post("order", partner, "email"),
        hub.post("order", None, "email", to={"email": EMAIL}),
    ]
    erase(hub, person)
    hub.drain()
    assert [hub.standing(notification)[0][0] for notification in sent] == ["sent", "sent"]


def test_waiting_messages_and_dead_letters_are_stopped(hub, person):
    hub.catalog(once=everywhere("orders", channels=["push"], retry={"attempts": 1}))
    hub.sandbox.fail("apns", status=503)
    assert hub.send("once", person)["status"] == "dead"
    hub.sandbox.fail("sendgrid", mode="drop")
    assert hub.send("order", person, "email")["status"] == "unknown"
    hub.post("alert", person)
    hub.post("order", person, send_at=timezone.now() + timedelta(days=1))
    erase(hub, person)
    assert set(Delivery.objects.values_list("status", "reason")) == {CANCELLED}
    hub.hurry()
    hub.drain()
    assert hub.sandbox.messages() == []


def test_a_late_repeat_sends_nothing_and_brings_nobody_back(hub, person):
    body = {"type": "order", "idempotency_key": "k", "user_id": person["id"], "data": DATA}
    body["user"] = {"email": EMAIL}
    first = hub.api("POST", "/notifications", body).json()
    erase(hub, person)
    assert hub.api("POST", "/notifications", body).json()["id"] == first["id"]
    hub.drain()
    assert hub.sandbox.messages() == []
    assert traces() == set()


def test_opt_outs_return_with_the_user_id_and_opt_ins_do_not(hub, person):
    choices = {"orders": {"push": False}, "offers": {"sms": True}}
    hub.api("PATCH", f"/users/{person['id']}/preferences", {"categories": choices})
    erase(hub, person)
    assert Recipient.objects.get().erased_id == text_hash(person["id"])
    returned = hub.user(person["id"])
    assert hub.send("order", returned, "push")["reason"] == "opted_out"
    assert hub.send("offer", returned, "sms")["reason"] == "opted_out"
    assert hub.send("order", returned, "sms")["status"] == "sent"


@pytest.mark.parametrize(
    ("preferences", "suppressed"),
    [
        ({"categories": {"offers": {"email": False}}}, {EMAIL}),
        ({"unsubscribed": True}, {EMAIL, PHONE}),
        ({"categories": {"orders": {"email": False}}}, set()),
    ],
)
def test_a_marketing_opt_out_holds_under_another_user_id(hub, person, preferences, suppressed):
    hub.api("PATCH", f"/users/{person['id']}/preferences", preferences)
    erase(hub, person)
    assert set(Suppression.objects.values_list("address", "address_hash", "scope")) == {
        ("", address_hash(address), "marketing") for address in suppressed
    }
    again = hub.user(email=EMAIL.upper())
    assert hub.send("offer", again, "email")["status"] == ("skipped" if suppressed else "sent")
    assert hub.send("alert", again, "email")["status"] == "sent"


@pytest.mark.parametrize("finisher", ["second call", "sweep"])
def test_a_crash_half_way_is_finished_later(hub, person, monkeypatch, finisher):
    for _ in range(5):
        hub.post("order", person, data=DATA)
    recipient = Recipient.objects.get()
    monkeypatch.setattr(batches, "BATCH", 2)
    empty = messages._empty_notifications

    def crash_after_one_batch(ids):
        empty(ids)
        raise ConnectionError

    with monkeypatch.context() as patched:
        patched.setattr(messages, "_empty_notifications", crash_after_one_batch)
        with pytest.raises(ConnectionError):
            erase_user(recipient, ORIGIN)
    assert Notification.objects.filter(data=DATA).count() == 3
    hub.drain()
    assert hub.sandbox.messages() == []

    if finisher == "sweep":
        sweep_after(minutes=2)
    else:
        erase_user(recipient, ORIGIN)
    assert traces() == set()


def test_a_crash_while_searching_for_their_addresses_is_finished_later(hub, person, monkeypatch):
    hub.post("order", None, "email", data=DATA, to={"email": EMAIL})

    def crash(*_):
        raise ConnectionError

    with monkeypatch.context() as patched:
        patched.setattr(messages, "erase_by_address", crash)
        with pytest.raises(ConnectionError):
            erase_user(Recipient.objects.get(), ORIGIN)
    assert "queue_notification.to" in traces()
    sweep_after(minutes=2)
    assert traces() == set()


def test_a_notification_accepted_at_the_same_moment_is_stopped_and_swept(hub, person, monkeypatch):
    plan = accept.plan

    def plan_then_erase(*arguments):
        planned = plan(*arguments)
        erase_elsewhere(person)
        return planned

    monkeypatch.setattr(accept, "plan", plan_then_erase)
    notification = hub.post("alert", person, data=DATA)
    hub.drain()
    assert hub.standing(notification) == [CANCELLED] * 3
    assert "queue_notification.data" in traces()
    sweep_after(minutes=2)
    assert traces() == set()


@pytest.mark.parametrize("started", [False, True])
def test_a_message_in_a_workers_hands_is_not_tried_again(hub, person, monkeypatch, started):
    start = leases.start

    def start_around_erasure(rows, now):
        if not rows:
            return set()
        early = start(rows, now) if started else None
        erase_elsewhere(person)
        return early or start(rows, now)

    monkeypatch.setattr(leases, "start", start_around_erasure)
    hub.sandbox.fail("sendgrid", status=503, body={"errors": [{"message": f"Not now, {EMAIL}"}]})
    notification = hub.post("order", person, "email", data=DATA)
    hub.drain()
    sweep_after(minutes=2)
    hub.hurry()
    hub.drain()
    assert len(hub.sandbox.requests()) == int(started)
    assert hub.standing(notification) == [CANCELLED]
    assert traces() == set()


def test_a_late_bounce_suppresses_the_address_without_keeping_it(hub, person):
    hub.sandbox.fate(EMAIL, "bounce")
    notification = hub.post("order", person, "email")
    hub.drain()
    erase(hub, person)
    sweep_after(days=2)
    hub.receipts(until=lambda: hub.standing(notification) == [("failed", "bounced")])
    sweep_after(days=2)
    assert traces() == set()
    assert hub.send("order", hub.user(email=EMAIL), "email")["reason"] == "suppressed"


def test_the_sweep_forgets_an_erasure_in_the_end(hub, person):
    erase(hub, person)
    sweep_after(minutes=2)
    assert Erasure.objects.exists()
    sweep_after(days=31)
    assert not Erasure.objects.exists()
    assert not ErasedAddress.objects.exists()
