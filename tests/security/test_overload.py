from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.delivery.intake import overload
from notifyhub.delivery.models import Delivery, Lane, Notification
from notifyhub.producers.keys import create_key


def body(type, key):
    return {"type": type, "idempotency_key": key, "to": {"email": "a@example.com"}}


@pytest.fixture
def full(hub, settings, monkeypatch):
    """A hub whose backlog has just reached its limit of three."""
    monkeypatch.setattr(overload, "_refused", frozenset())
    settings.BULK_BACKLOG = 3
    for number, type in enumerate(["offer", "offer", "order"]):
        overload.measure()
        assert hub.api("POST", "/notifications", body(type, str(number))).status_code == 202
        assert not overload.is_overloaded()
    overload.measure()
    return hub


def test_bulk_is_refused_and_urgent_accepted_until_the_backlog_drains(full):
    with CaptureQueriesContext(connection) as queries:
        refused = full.api("POST", "/notifications", body("offer", "new"))

    assert (refused.status_code, refused.json()["code"]) == (429, "overloaded")
    assert refused["Retry-After"] == "10"
    assert not any("count(" in query["sql"].lower() for query in queries)
    assert Notification.objects.count() == 3
    for type in ("alert", "order"):
        assert full.api("POST", "/notifications", body(type, type)).status_code == 202

    full.drain()
    overload.measure()
    assert full.api("POST", "/notifications", body("offer", "new")).status_code == 202


def test_a_producer_that_has_not_caused_the_backlog_is_not_refused(full, monkeypatch):
    monkeypatch.setattr(overload, "SMALL_PART", 0.5)
    key, statuses = create_key("billing"), []
    for number in range(3):
        statuses.append(full.api("POST", "/notifications", body("offer", number), key).status_code)
        overload.measure()

    assert statuses == [202, 202, 429]


def test_a_repeat_of_what_was_accepted_is_still_answered(full):
    repeat = full.api("POST", "/notifications", body("offer", "0"))

    assert (repeat.status_code, repeat["Idempotent-Replayed"]) == (202, "true")


def test_a_batch_is_refused_item_by_item_or_whole_if_it_is_all_bulk(full):
    def post(*types):
        items = [body(type, f"item-{number}") for number, type in enumerate(types)]
        return full.api("POST", "/notifications/batch", {"notifications": items})

    whole, mixed = post("offer", "offer"), post("offer", "alert")

    assert (whole.status_code, whole["Retry-After"]) == (429, "10")
    assert (mixed.status_code, mixed["Retry-After"]) == (200, "10")
    assert [result["status"] for result in mixed.json()["results"]] == [429, 202]


@pytest.mark.parametrize(
    "waiting", [{"lane": Lane.PACED}, {"due_at": timezone.now() + timedelta(days=1)}]
)
def test_what_waits_for_its_time_or_for_the_pacer_is_no_backlog(full, waiting):
    Delivery.objects.filter(queue="email.high").update(**waiting)

    overload.measure()

    assert not overload.is_overloaded()
