"""Cancelling messages that have left the queue, or have not yet entered it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from notifyhub.campaigns import expansion
from notifyhub.delivery.chunks import leases
from notifyhub.delivery.models import Chunk, Delivery, Notification, Run
from notifyhub.delivery.operations import cancel_runs
from notifyhub.delivery.receipts.store import store_receipts
from notifyhub.producers.keys import create_key
from notifyhub.providers.receipts import Receipt, Report
from notifyhub.providers.routing import provider_named
from tests.campaigns.desk import Desk
from tests.support.hub import everywhere
from tests.support.places import move


@pytest.fixture
def desk(hub):
    return Desk(hub)


def cancel(hub, key=None, **conditions):
    reply = hub.api("POST", "/notifications/cancel", {"filter": conditions}, key=key)
    return reply.json()["cancelled"]


def ask_for_a_retry(hub, provider, delivery_id):
    receipt = Receipt(report=Report.RETRY, key="retry", delivery_id=delivery_id)
    store_receipts(provider_named(provider), [receipt])
    hub.hurry()


def test_one_person_is_taken_out_of_a_chunk(desk, hub):
    _, gone, _ = desk.people(3)
    campaign = desk.launch(type="letter")
    desk.release()
    [theirs] = hub.api("GET", f"/notifications?user_id={gone.external_id}").json()["results"]

    shown = hub.api("POST", f"/notifications/{theirs['id']}/cancel").json()
    desk.work()

    assert [each["reason"] for each in shown["deliveries"]] == ["cancelled"]
    assert desk.counts(campaign) == {"sent": 2, "skipped": 1}
    assert gone.email not in desk.received()


def test_a_filter_stops_waiting_and_leased_chunks_and_gives_nobody_rows(desk, hub):
    desk.people(5)
    campaign = desk.launch(type="offer")
    desk.release()
    assert leases.claim("email.bulk", 2, timezone.now(), {})

    assert cancel(hub, key=create_key("other", ["send"]), type="offer") == 0
    assert cancel(hub, type="news") == cancel(hub, provider="sendgrid") == 0
    assert cancel(hub, type="offer", channel="email") == 5
    assert cancel(hub, type="offer", channel="email") == 0

    assert not Notification.objects.exists()
    desk.work()
    assert {message.vendor for message in hub.sandbox.messages()} == {"apns"}
    assert desk.counts(campaign) == {"sent": 5, "skipped": 10}


def test_a_filter_holds_for_people_who_are_not_yet_expanded(desk, hub):
    desk.people(5)
    campaign = desk.launch()
    expansion.expand(Run.objects.get(), 2)

    assert cancel(hub, campaign=campaign["id"]) == 2
    desk.work()

    assert not desk.received()
    assert (desk.counts(campaign), desk.get(campaign)["status"]) == ({"skipped": 5}, "finished")


@pytest.mark.parametrize("first", ["background", "workers"])
def test_what_the_request_has_no_time_for_is_still_never_sent(desk, hub, monkeypatch, first):
    monkeypatch.setattr(cancel_runs, "SKIP_FOR", 0)
    desk.people(3)
    campaign = desk.launch()
    desk.release()

    assert cancel(hub, type="news") == 3
    assert Chunk.objects.exists()
    hub.drain() if first == "workers" else desk.release()

    assert (Chunk.objects.count(), Delivery.objects.count(), desk.received()) == (0, 0, {})
    desk.work()
    assert desk.counts(campaign) == {"skipped": 3}
    [shown] = hub.api("GET", "/notifications?limit=1").json()["results"]
    assert hub.delivery(shown)["events"][-1]["detail"] == "By producer:shop."


def test_a_filter_by_reason_stops_only_the_chunks_that_wait_for_it(desk, hub):
    desk.people(2)
    desk.launch()
    desk.release()
    [waiting] = Chunk.objects.all()
    assert cancel(hub, reason="provider_down") == 0

    Chunk.objects.filter(pk=waiting.pk).update(reason="provider_down")
    assert cancel(hub, reason="provider_down") == 2
    assert not Chunk.objects.exists()


def test_a_compact_record_stays_in_the_log_and_is_not_retried(desk, hub):
    desk.people(1)
    campaign = desk.launch(type="letter")
    desk.work()

    assert cancel(hub, campaign=campaign["id"]) == 0
    assert not Delivery.objects.exists()
    ask_for_a_retry(hub, "sendgrid", Delivery.history.get().id)
    desk.work()

    assert sum(desk.received().values()) == 1
    assert Delivery.history.get().reason == "cancelled"


@pytest.mark.parametrize("place", ["log", "legacy"])
def test_only_what_a_receipt_could_retry_comes_back_from_the_log(hub, place):
    user = hub.user()
    email = hub.post("order", user, "email")
    hub.post("order", user, "push")
    hub.post("alert", user, "email")
    hub.drain()
    move(hub, place)

    cancel(hub, type="order")

    assert [str(each.id) for each in Notification.objects.all()] == [email["id"]]
    ask_for_a_retry(hub, "sendgrid", Delivery.objects.get().id)
    hub.drain()
    assert len(hub.sandbox.messages()) == 3


@pytest.mark.parametrize("place", ["log", "legacy"])
def test_archived_messages_are_withdrawn_from_inboxes(hub, place):
    hub.catalog(note=everywhere("orders", channels=["in_app"]))
    user, soon = hub.user(), timezone.now() + timedelta(hours=1)
    hub.post("note", user, data={"text": "kept"})
    hub.post("note", user, data={"text": "passing"}, expires_at=soon)
    single = hub.post("note", user, data={"text": "single"})
    since = timezone.now().isoformat()
    hub.post("note", user, data={"text": "late"})
    hub.drain()
    move(hub, place)

    cancel(hub, type="note")
    assert sorted(hub.bodies(user)) == ["kept", "late", "single"]
    hub.api("POST", f"/notifications/{single['id']}/cancel")
    cancel(hub, since=since)

    assert hub.bodies(user) == ["kept"]
    assert Notification.objects.count() == 3


def test_a_finished_campaigns_messages_are_withdrawn_from_inboxes(desk, hub):
    hub.catalog(deal=everywhere("offers", channels=["in_app"]))
    user = hub.user()
    campaigns = [desk.launch(type="deal", data={"text": text}) for text in ("gone", "kept")]
    desk.work()
    hub.archive()

    cancel(hub, campaign=campaigns[0]["id"], since="1970-01-01T00:00:00Z")

    assert hub.bodies(user) == ["kept"]


def test_a_cancel_by_provider_stops_the_retry_of_a_compact_record(desk, hub):
    desk.people(1)
    campaign = desk.launch(type="letter")
    desk.work()

    cancel(hub, campaign=campaign["id"], provider="sendgrid")
    ask_for_a_retry(hub, "sendgrid", Delivery.history.get().id)
    desk.work()

    assert (sum(desk.received().values()), Delivery.history.get().reason) == (1, "cancelled")
