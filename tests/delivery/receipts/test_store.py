import itertools
from dataclasses import replace
from uuid import UUID, uuid4

import pytest

from notifyhub.delivery.models import Delivery, Event
from notifyhub.delivery.receipts.store import store_receipts
from notifyhub.providers.receipts import Receipt, Report
from notifyhub.providers.routing import provider_named
from preferences.models import Suppression
from tests.support.races import at_once
from tests.support.waiting import wait_for


def receipt(delivery, report, **fields):
    known = {"delivery_id": UUID(delivery["id"]), "message_id": delivery["message_id"]}
    return Receipt(report=report, **{"key": report} | known | fields)


def store(delivery, *reports, together=False):
    receipts = [receipt(delivery, report) for report in reports]
    for batch in [receipts] if together else [[one] for one in receipts]:
        store_receipts(provider_named(delivery["provider"]), batch)
    row = Delivery.objects.get(id=delivery["id"])
    return row.status, row.reason


def suppressions():
    return list(Suppression.objects.values_list("reason", "scope"))


@pytest.mark.parametrize("together", [False, True])
def test_receipts_in_any_order_end_the_same(hub, together):
    for reports, ending in [
        ((Report.ACCEPTED, Report.DEFERRED, Report.DELIVERED), ("delivered", "")),
        ((Report.ACCEPTED, Report.DELIVERED, Report.BOUNCED), ("failed", "bounced")),
        ((Report.ACCEPTED, Report.REJECTED), ("failed", "rejected")),
    ]:
        for order in itertools.permutations(reports):
            delivery = hub.send("order", hub.user(), "email")
            assert store(delivery, *order, together=together) == ending, order


def test_a_repeated_receipt_counts_once_even_at_the_same_moment(hub):
    delivery = hub.send("order", hub.user(), "email")
    at_once(*[lambda: store(delivery, Report.DELIVERED, Report.DELIVERED, together=True)] * 4)
    assert Event.objects.filter(kind="receipt").count() == 1


@pytest.mark.parametrize(
    ("fate", "ending", "suppressed"),
    [
        ("bounce", ("failed", "bounced"), [("bounced", "all")]),
        ("late_bounce", ("failed", "bounced"), [("bounced", "all")]),
        ("blocked", ("failed", "rejected"), []),
        ("spam_report", ("delivered", None), [("complaint", "marketing")]),
        ("unsubscribe", ("delivered", None), [("unsubscribed", "marketing")]),
        ("deferred", ("sent", None), []),
    ],
)
def test_only_bounces_and_complaints_feed_the_suppression_list(hub, fate, ending, suppressed):
    hub.sandbox.fate(None, fate, copies=2, reverse=True)
    notification = hub.post("order", hub.user(email="Mixed@example.com"), "email")
    hub.drain()

    told = Event.objects.filter(kind="receipt").exclude(result__in=["accepted", "delivered"])
    hub.receipts(until=told.exists)

    assert (hub.standing(notification), suppressions()) == ([ending], suppressed)


def test_unknown_and_odd_receipts_do_not_fail_those_beside_them(hub):
    delivery = hub.send("order", hub.user(), "email")
    receipts = [
        Receipt(report=Report.DELIVERED, key="a", delivery_id=uuid4()),
        Receipt(report=Report.DELIVERED, key="b", message_id="no\0body"),
        Receipt(report=Report.BOUNCED, key="c", address="gone@example.com"),
        Receipt(report=Report.BOUNCED, key="d", address="x" * 300),
        receipt(delivery, Report.DEFERRED, key="\0" * 999, detail="\ud83d" * 5000, code="9" * 999),
        receipt(delivery, Report.DELIVERED, delivery_id=None),
    ]

    store_receipts(provider_named("sendgrid"), receipts)

    assert Delivery.objects.get().status == "delivered"
    assert Suppression.objects.get().address == "gone@example.com"


@pytest.mark.parametrize(
    ("vendor", "channel"), [("sendgrid", "email"), ("twilio", "sms"), ("vonage", "sms")]
)
def test_a_signature_is_checked_on_the_public_url_and_a_bad_one_changes_nothing(
    hub, settings, vendor, channel
):
    settings.PUBLIC_URL = "https://notify.example.com"
    hub.sandbox.set_public_url(settings.PUBLIC_URL, post=False)
    hub.providers(vendor)
    notification = hub.post("order", hub.user(), channel)
    hub.drain()
    hook = wait_for(lambda: [h for h in hub.sandbox.hooks() if b"delivered" in h.body])[0]

    forged = replace(hook, body=hook.body.replace(b"delivered", b"failed"))
    assert hub.hook(forged).status_code == 403
    assert not Event.objects.filter(kind="receipt").exists()
    assert hub.hook(hook).status_code < 300
    assert hub.standing(notification) == [("delivered", None)]
    assert hub.client.post("/hooks/nobody").status_code == 404


def test_a_stop_that_arrives_as_a_status_callback_suppresses_until_start(hub):
    hub.providers("twilio", "vonage")
    hub.sandbox.fate(None, "failed", code=21610)
    user = hub.user()
    notification = hub.post("order", user, "sms")
    hub.drain()

    hub.receipts(until=lambda: hub.standing(notification) == [("failed", "opted_out")])

    assert hub.send("order", user, "sms")["reason"] == "suppressed"
    hub.hook(hub.sandbox.reply("twilio", user["phone"], "START"))
    assert suppressions() == []


def test_an_undelivered_sms_is_tried_three_times_and_old_receipts_do_not_stop_that(hub):
    notification = hub.post("order", hub.user(), "sms")
    hub.drain()
    seen = []
    for attempt in range(3):
        delivery = hub.delivery(notification)
        reports = [Report.RETRY, Report.ACCEPTED]
        late = [receipt(d, Report.REJECTED, key=f"late{attempt}{d['message_id']}") for d in seen]
        ours = [receipt(delivery, report, key=f"{attempt}{report}") for report in reports]
        store_receipts(provider_named("twilio"), late + ours)
        seen.append(delivery)
        hub.hurry()
        hub.drain()

    assert (hub.standing(notification), len(hub.sandbox.messages())) == (
        [("failed", "rejected")],
        3,
    )


def test_a_number_is_suppressed_once_it_is_unreachable_three_times_in_a_row(hub):
    user = hub.user()
    for report in [Report.UNREACHABLE] * 2 + [Report.DELIVERED] + [Report.UNREACHABLE] * 2:
        store(hub.send("order", user, "sms"), report)
    assert suppressions() == []

    store(hub.send("order", user, "sms"), Report.UNREACHABLE)

    assert suppressions() == [("unreachable", "all")]


def test_the_app_confirms_a_push_with_its_signed_receipt_and_no_key(hub):
    notification = hub.post("order", hub.user(), "push")
    hub.drain()
    signed = hub.sandbox.messages()[0].payload["receipt"]

    def confirm(receipt, event):
        body = {"receipt": receipt, "event": event}
        return hub.client.post("/api/v1/receipts", body, "application/json").status_code

    assert (confirm(signed[:-2], "opened"), confirm(signed, "eaten")) == (400, 400)
    assert hub.standing(notification) == [("sent", None)]
    assert [confirm(signed, event) for event in ("opened", "displayed", "opened")] == [204] * 3
    delivery = hub.delivery(notification)
    assert (delivery["status"], delivery["provider"]) == ("delivered", "apns")
    assert [event["result"] for event in delivery["events"]] == ["accepted", "opened", "delivered"]


def test_a_receipt_does_not_bring_back_a_message_cancelled_after_it_was_sent(hub):
    notification = hub.post("order", hub.user(), "sms")
    hub.drain()
    hub.api("POST", f"/notifications/{notification['id']}/cancel")

    store(hub.delivery(notification), Report.RETRY)
    hub.hurry()
    hub.drain()

    assert (hub.delivery(notification)["reason"], len(hub.sandbox.messages())) == ("cancelled", 1)


def test_a_failed_part_of_a_long_sms_counts_and_another_part_does_not_undo_its_retry(hub):
    hub.providers("vonage")
    delivery = hub.send("order", hub.user(), "sms")
    parts = [(Report.RETRY, "part-2"), (Report.ACCEPTED, "part-3")]

    store_receipts(
        provider_named("vonage"), [receipt(delivery, r, message_id=id) for r, id in parts]
    )

    assert Delivery.objects.values_list("status", "reason").get() == ("scheduled", "retry")
