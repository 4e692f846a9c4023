"""A receipt that is added in the log has the same effects as one that is written in the queue."""

import pytest
from django.db import transaction

from notifyhub.delivery.models import Delivery, Event
from notifyhub.delivery.queue.reopening import reopen
from notifyhub.delivery.receipts.store import store_receipts
from notifyhub.providers.receipts import Receipt, Report
from notifyhub.providers.routing import provider_named
from notifyhub.warehouse.models import JournalEntry
from tests.callbacks.conftest import endpoint, endpoints  # noqa: F401
from tests.callbacks.endpoints import logged, subscribe
from tests.campaigns.desk import Desk
from tests.support.races import at_once


def report(delivery_id, *reports, key=""):
    receipts = [Receipt(report=r, key=f"{r}{key}", delivery_id=delivery_id) for r in reports]
    store_receipts(provider_named("sendgrid"), receipts)


@pytest.mark.parametrize("in_queue", [False, True])
@pytest.mark.parametrize("of_campaign", [False, True])
def test_the_story_counts_journal_and_webhooks_are_alike(hub, endpoint, of_campaign, in_queue):  # noqa: F811
    desk, user = Desk(hub), hub.user()
    webhook = subscribe(hub, endpoint.url, "delivery.delivered")
    campaign = desk.launch(type="letter") if of_campaign else hub.post("letter", user)
    desk.work()
    hub.archive()
    sent = Delivery.history.get()
    if in_queue:
        with transaction.atomic():
            reopen([sent.notification_id])

    report(sent.id, Report.ACCEPTED, Report.DELIVERED, Report.OPENED)
    report(sent.id, Report.DELIVERED, Report.CLICKED)
    report(sent.id, Report.OPENED, key="again")

    assert Delivery.objects.exists() == in_queue
    [shown] = hub.deliveries({"id": sent.notification_id})
    assert [(event["status"], event["result"]) for event in shown["events"]] == [
        *(("sent", "accepted"), (None, "accepted"), ("delivered", "delivered")),
        *((None, "opened"), (None, "clicked"), (None, "opened")),
    ]
    assert (shown["status"], Delivery.history.get().message_id) == ("delivered", sent.message_id)
    journaled = [id for entry in JournalEntry.objects.all() for id in entry.event_ids]
    assert sorted(journaled) == sorted(Event.history.values_list("id", flat=True))
    [told] = (event["data"] for event in logged(hub, webhook))
    assert (told["user_id"], told["notification_type"]) == (user["id"], "letter")
    assert bool(told["idempotency_key"]) != of_campaign
    if of_campaign:
        engagement = desk.get(campaign)["engagement"]
        assert desk.counts(campaign) == {"delivered": 1}
        assert (engagement["opened"], engagement["clicked"]) == (1, 1)


def test_a_failure_on_one_device_takes_the_others_confirmation_to_the_queue(hub):
    hub.providers("sendgrid", "apns")
    devices = [{"platform": "apns", "token": digit * 64} for digit in "ab"]
    hub.send("order", hub.user(devices=devices), "push")
    hub.archive()
    first, second = Delivery.history.order_by("id").values_list("id", flat=True)

    receipts = [
        Receipt(report=Report.DELIVERED, key="one", delivery_id=first),
        Receipt(report=Report.REJECTED, key="two", delivery_id=second),
    ]
    store_receipts(provider_named("apns"), receipts)

    statuses = Delivery.objects.order_by("id").values_list("status", flat=True)
    assert (list(statuses), Delivery.history.count()) == (["delivered", "failed"], 2)


def test_a_confirmation_and_a_bounce_at_once_are_both_kept(hub):
    for _ in range(5):
        id = hub.send("order", hub.user(), "email")["id"]
        id = Delivery.objects.get(id=id).id
        hub.archive()

        at_once(lambda id=id: report(id, Report.OPENED), lambda id=id: report(id, Report.BOUNCED))

        results = Event.history.filter(delivery=id).values_list("result", flat=True)
        assert sorted(results) == ["accepted", "bounced", "opened"]
        assert Delivery.history.get(id=id).status == "failed"
