"""Settled messages move from the queue to the log and back, and lose nothing on the way."""

from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from notifyhub.delivery.log import archiving
from notifyhub.delivery.log.retrieval import retrieve
from notifyhub.delivery.models import Delivery, Event, Notification
from notifyhub.providers.receipts import Report
from notifyhub.warehouse.models import JournalEntry
from preferences.models import Tenant
from tests.delivery.log.test_confirmations import report
from tests.support.hub import everywhere

MODELS = (Notification, Delivery, Event)


def rows(manager):
    found = {model: list(getattr(model, manager).order_by("id").values()) for model in MODELS}
    for row in found[Notification]:
        del row["archive_at"]
    return found


def count(table):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT count(*) FROM {table}")
        return cursor.fetchone()[0]


def journaled():
    return sorted(id for entry in JournalEntry.objects.all() for id in entry.event_ids)


@pytest.fixture
def varied(hub):
    hub.providers("apns", "sendgrid")
    hub.catalog(
        alert=everywhere("security", channels=["push", "email"]),
        note=everywhere("orders", channels=["push", "in_app"], collapse_key="note"),
        offer=everywhere("offers", channels=["push", "email"]),
    )
    Tenant.objects.create(id="acme")
    posted = [
        hub.post("alert", hub.user(), locale="fr", expires_at=timezone.now() + timedelta(hours=1)),
        hub.post("alert", to={"email": "Someone@example.com"}, channel="email"),
        hub.post("note", hub.user(), actor=hub.user()["id"], tenant="acme"),
        hub.post("offer", hub.user(devices=[], email=None)),
    ]
    hub.drain()
    hub.receipts(until=lambda: hub.standing(posted[1]) == [("delivered", None)])
    return posted


def test_every_field_survives_the_way_to_the_log_and_back(hub, varied):
    before, noted = rows("objects"), journaled()

    hub.archive()
    assert rows("objects") == {model: [] for model in MODELS}
    assert rows("history") == before

    with transaction.atomic():
        retrieve([row["id"] for row in before[Notification]])
    assert rows("objects") == rows("history") == before
    assert [count(f"log_{name}") for name in ("content", "key", "event", "delivery")] == [0] * 4
    assert journaled() == noted


def test_a_message_that_went_at_once_needs_no_row_for_its_event(hub):
    hub.send("order", hub.user(), "push")
    hub.archive()

    assert (count("log_delivery"), count("log_event")) == (1, 0)
    assert list(Event.history.values_list("kind", "result")) == [("attempt", "accepted")]


def test_an_archived_key_still_answers_a_repeat(hub):
    user = hub.user()
    first = hub.post("order", user, "push", idempotency_key="once")
    hub.drain()
    hub.archive()

    body = {"type": "order", "user_id": user["id"], "idempotency_key": "once"}
    repeat = hub.api("POST", "/notifications", body | {"data": {"text": "hi"}})
    reused = hub.api("POST", "/notifications", body | {"data": {"text": "other"}})

    assert (repeat.json()["id"], reused.json()["code"]) == (first["id"], "idempotency_key_reused")
    assert not Notification.objects.exists()


def test_a_late_failure_brings_its_message_back(hub):
    hub.send("order", hub.user(), "email")
    hub.archive()

    report(Delivery.history.get().id, Report.BOUNCED)
    assert Delivery.objects.get().status == "failed"
    hub.archive()

    assert (Delivery.objects.count(), Delivery.history.get().status) == (0, "failed")
    assert count("log_notification") == count("log_key") == 1


def test_unfinished_work_stays_and_is_looked_at_when_it_is_due(hub):
    send_at = timezone.now() + timedelta(days=200)
    hub.post("order", hub.user(), "push", send_at=send_at)
    hub.archive()

    assert Notification.objects.get().archive_at > send_at


def test_a_message_stays_while_its_receipt_is_expected(hub):
    hub.send("order", hub.user(), "email")

    assert archiving.archive(timezone.now() + timedelta(minutes=1)) == 1
    assert Notification.objects.exists()


def test_the_log_refuses_changes_in_place(hub):
    with pytest.raises(TypeError, match="Reopen"):
        Delivery.history.update(cancelled=True)
