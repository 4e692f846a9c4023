import base64
from copy import copy
from datetime import timedelta

import pytest
import time_machine
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.campaigns.locations import LocationReport, record_locations
from notifyhub.campaigns.models import Location
from notifyhub.core.ids import new_id
from notifyhub.delivery.history.lookups import content_of
from notifyhub.delivery.history.sensitive import secrets_erased
from notifyhub.delivery.models import Attachment, CapUse, Delivery, Digest, Event, Notification
from notifyhub.monitoring import aggregation, rollups
from notifyhub.privacy import retention
from notifyhub.privacy.models import DeferredPurge
from notifyhub.privacy.periods import read_periods
from notifyhub.warehouse.models import DailyTotal, JournalEntry
from preferences.models import ConsentChange, Device, Recipient, Suppression
from tests.campaigns.desk import Desk
from tests.privacy.conftest import IN_EACH_STORE, move_to, traces
from tests.support.hub import everywhere


def after(days):
    return time_machine.travel(timezone.now() + timedelta(days=days))


def retain(days):
    with after(days):
        assert not retention.apply(timezone.now())


def data_of(notification):
    return Notification.history.get(id=notification["id"]).data


@IN_EACH_STORE
def test_content_goes_first_and_the_log_later(hub, store):
    file = {"filename": "a.txt", "content_type": "text/plain"}
    file["content"] = base64.b64encode(b"quokka").decode()
    user, data = hub.user(), {"text": "quokka"}
    order = hub.post("order", user, "email", data=data, attachments=[file])
    hub.send("offer", user, "email", data=data)
    move_to(store, hub)

    retain(29)
    assert len(traces()) == (2 if store == "log" else 3)  # log_content has data and content
    retain(31)
    assert traces() == set()
    assert [content_of(delivery) for delivery in Delivery.history.all()] == [None, None]
    assert all(map(secrets_erased, Notification.history.all()))  # so none can be sent again
    retain(89)
    assert hub.standing(order) == [("sent", None)]
    retain(91)
    assert hub.api("GET", f"/notifications/{order['id']}").status_code == 404
    assert not any(
        m._default_manager.exists()
        for m in (Notification, Delivery, Event, Attachment, JournalEntry)
    )
    assert {(t.type, t.outcome, t.count) for t in DailyTotal.objects.all()} == {
        ("order", "sent", 1),
        ("offer", "sent", 1),
    }


@IN_EACH_STORE
def test_the_log_and_its_journal_wait_for_metrics_that_have_fallen_behind(hub, store):
    aggregation.sum_up(timezone.now())
    hub.send("order", hub.user(), "sms")
    move_to(store, hub)

    retain(91)
    assert Event.history.exists()
    assert JournalEntry.objects.exists()

    with after(91):
        aggregation.sum_up(timezone.now())
    assert rollups.totals(rollups.Name.ATTEMPTS).total() == 1
    retain(91)
    assert not Event.history.exists()
    assert not JournalEntry.objects.exists()


def test_a_waiting_delivery_is_whole_when_its_time_comes_and_ages_from_then(hub):
    send_at = timezone.now() + timedelta(days=200)
    waiting = hub.post("order", hub.user(), "sms", data={"text": "late"}, send_at=send_at)
    retain(100)
    retain(199)
    with after(200.01):
        hub.drain()
    assert [message.body for message in hub.sandbox.messages()] == ["Text: late"]

    retain(220)
    assert data_of(waiting) == {"text": "late"}
    retain(231)
    assert data_of(waiting) == {}
    assert not DeferredPurge.objects.exists()
    retain(291)
    assert not Notification.history.exists()


@pytest.mark.parametrize("status", ["queued", "sending", "unknown", "dead"])
def test_one_unsettled_delivery_keeps_its_whole_notification(hub, status):
    order = hub.post("order", hub.user())
    hub.drain()
    Delivery.objects.filter(channel="sms").update(status=status)
    retain(400)

    assert data_of(order) == {"text": "hi"}
    assert len(hub.deliveries(order)) == 3


@IN_EACH_STORE
def test_a_key_holds_for_its_window_even_without_its_content(hub, store, monkeypatch):
    monkeypatch.setenv("NOTIFYHUB_KEEP_CONTENT", "1h")
    monkeypatch.setenv("NOTIFYHUB_KEEP_LOG", "7d")
    user = hub.user()
    first = hub.post("order", user, "sms", idempotency_key="once")
    hub.drain()
    move_to(store, hub)
    retain(6.99)

    assert data_of(first) == {}
    assert hub.post("order", user, "sms", idempotency_key="once")["id"] == first["id"]


def test_opt_outs_outlast_everything(hub):
    user = hub.user(preferences={"categories": {"offers": {"email": False}}})
    hub.api("POST", "/suppressions", {"channel": "sms", "address": user["phone"], "reason": "stop"})
    before = [model.objects.count() for model in (Suppression, ConsentChange)]
    retain(3000)

    assert all(before)
    assert [model.objects.count() for model in (Suppression, ConsentChange)] == before
    assert hub.send("offer", user, "email")["reason"] == "opted_out"
    assert hub.send("order", user, "sms")["reason"] == "suppressed"


@IN_EACH_STORE
def test_a_cap_and_a_cooldown_that_are_longer_than_the_log_still_hold(hub, store):
    caps = [{"type": "offer", "limit": 2, "per": "365d"}]
    hub.catalog({"caps": caps}, once=everywhere("orders", channels=["sms"], cooldown="200d"))
    user = hub.user()
    hub.sandbox.fail("sendgrid", error="invalid_email")
    assert [hub.send("offer", user, "email")["status"] for _ in "ab"] == ["failed", "sent"]
    hub.send("once", user, collapse_key="k")
    move_to(store, hub)
    retain(100)

    assert [n.type for n in Notification.history.all()] == ["once"]
    with after(100):
        assert [hub.send("offer", user, "email")["reason"] for _ in "ab"] == [None, "frequency_cap"]
        assert hub.send("once", user, collapse_key="k")["reason"] == "cooldown"
    retain(500)
    assert not CapUse.objects.exists()
    assert not Notification.history.exists()


@IN_EACH_STORE
def test_a_digests_sample_is_content(hub, store):
    hub.catalog(like=everywhere("orders", channels=["push"], digest={"window": "1s"}))
    hub.send("like", hub.user(), data={"text": "quokka"})
    with after(0.001):
        hub.drain()
    move_to(store, hub)
    assert "delivery_digest.sample" in traces()
    retain(31)
    assert traces() == set()
    retain(91)
    assert not Digest.objects.exists()


def test_a_campaign_keeps_its_counts(hub):
    desk = Desk(hub)
    desk.people(3)
    campaign = desk.launch()
    desk.work()
    retain(91)

    assert not Delivery.history.exists()
    assert desk.counts(campaign) == {"sent": 3}


def test_the_inbox_has_a_period_of_its_own(hub, monkeypatch):
    monkeypatch.setenv("NOTIFYHUB_KEEP_INBOX", "120d")
    hub.catalog(note=everywhere("orders", channels=["in_app"]))
    user = hub.user()
    hub.send("note", user)
    retain(119)
    [message] = hub.inbox(user)["results"]
    read = hub.api("POST", f"/me/inbox/{message['id']}/read", key=hub.token(user)["token"])

    assert not Delivery.history.exists()
    assert (message["body"], read.status_code < 300) == ("hi", True)
    retain(121)
    assert hub.bodies(user) == []


def test_positions_go_and_homes_stay_unless_told(hub, monkeypatch):
    person = Recipient.objects.get(external_id=hub.user()["id"])
    place = {"recipient_id": person.pk, "lat": 40.4, "lon": -3.7, "at": timezone.now()}
    record_locations([LocationReport(kind=kind, **place) for kind in ("last", "home")])
    retain(29)
    assert Location.objects.count() == 2
    retain(31)
    assert [location.kind for location in Location.objects.all()] == ["home"]
    monkeypatch.setenv("NOTIFYHUB_KEEP_PLACES", "30d")
    retain(31)
    assert not Location.objects.exists()


def test_an_unseen_device_is_retired_until_it_is_seen_again(hub):
    stale, seen = hub.user(), hub.user()
    Device.objects.filter(recipient__external_id=stale["id"]).update(
        last_seen_at=timezone.now() - timedelta(days=271)
    )
    retain(0)
    assert [hub.send("order", u, "push")["reason"] for u in (stale, seen)] == ["no_address", None]

    device = {"platform": "apns", "token": stale["devices"][0]["token"]}
    hub.api("POST", f"/users/{stale['id']}/devices", device)
    assert hub.send("order", stale, "push")["status"] == "sent"


def test_forever_keeps_everything(hub, monkeypatch):
    for kind in ("CONTENT", "LOG"):
        monkeypatch.setenv(f"NOTIFYHUB_KEEP_{kind}", "forever")
    order = hub.post("order", hub.user(), "sms")
    hub.drain()
    retain(3000)
    assert data_of(order) == {"text": "hi"}


def test_it_works_in_batches_and_goes_on_from_where_a_crash_left_it(hub, monkeypatch):
    order = Notification.objects.get(id=hub.post("order", hub.user(), "sms")["id"])
    hub.drain()
    delivery, copies = Delivery.objects.get(), []
    for _ in range(1099):
        order, delivery = copy(order), copy(delivery)
        order.id = order.key_hash = delivery.id = delivery.notification_id = new_id()
        copies.append((order, delivery))
    for model, rows in zip((Notification, Delivery), zip(*copies, strict=True), strict=True):
        model.objects.bulk_create(rows)
    delete_messages, batches = retention.purge.delete_messages, []

    def crash_on_second(store, ids, **times):
        batches.append(len(ids))
        delete_messages(store, ids, **times)
        if len(batches) == 2:
            raise ConnectionError

    monkeypatch.setattr(retention.purge, "delete_messages", crash_on_second)
    with after(91), pytest.raises(ConnectionError):
        retention.apply(timezone.now())
    assert Notification.objects.count() == 600
    with after(91), CaptureQueriesContext(connection) as queries:
        retention.apply(timezone.now())

    assert batches == [500, 500, 500, 100]
    assert not Delivery.objects.exists()
    assert len(queries) < 200


@pytest.mark.parametrize(
    ("kind", "text", "said"),
    [("LOG", "6d", "idempotency keys"), ("CONTENT", "0s", "at least 1h"), ("INBOX", "90", "7d")],
)
def test_a_period_that_cannot_be_meant_is_refused(monkeypatch, kind, text, said):
    monkeypatch.setenv(f"NOTIFYHUB_KEEP_{kind}", text)
    with pytest.raises(ImproperlyConfigured, match=f"NOTIFYHUB_KEEP_{kind}.*{said}"):
        read_periods()
