"""Receipts for a first attempt that come during or after the second."""

from uuid import uuid4

import pytest
from django.utils import timezone

from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import leases
from notifyhub.delivery.receipts.store import store_receipts
from notifyhub.delivery.send import record
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.receipts import Receipt, Report
from notifyhub.providers.routing import provider_named
from preferences.models import Suppression
from tests.delivery.queue.test_leases import prepare, start

ENDINGS = [Report.REJECTED, Report.RETRY, Report.BOUNCED, Report.MISCONFIGURED]


def begin():
    Delivery.objects.filter(status__in=["unknown", "scheduled"]).update(
        status="queued", due_at=timezone.now()
    )
    [attempt] = prepare("email")
    start([attempt])
    return attempt


def answer(attempt, message_id=""):
    outcome = Outcome(Result.ACCEPTED if message_id else Result.UNKNOWN, message_id=message_id)
    record.record(record.conclude([(attempt, outcome)], timezone.now()), timezone.now())


def report(message_id, *reports, provider=None, **fields):
    """Returns where the delivery then stands."""
    delivery = Delivery.objects.get()
    known = {"delivery_id": delivery.id, "message_id": message_id} | fields
    receipts = [Receipt(report=one, key=uuid4().hex, **known) for one in reports]
    store_receipts(provider_named(provider or delivery.provider), receipts)
    return Delivery.objects.get().status


@pytest.fixture
def resend(hub):
    """The second attempt, in flight, after a first whose answer was lost."""
    hub.post("order", hub.user("ana", email="ana@example.com"), "email")
    answer(begin())
    return begin()


@pytest.mark.parametrize("before", [(), (Report.ACCEPTED,)])
@pytest.mark.parametrize("ending", ENDINGS)
def test_the_first_attempts_failure_does_not_end_the_second(resend, before, ending):
    assert report("first", *before, ending) in ("sending", "sent")
    answer(resend, "second")
    assert Delivery.objects.get().status == "sent"
    assert report("second", Report.DELIVERED) == "delivered"


@pytest.mark.parametrize("ending", ENDINGS)
def test_nor_does_it_after_the_second_was_accepted(resend, ending):
    answer(resend, "second")
    assert report("first", ending) == "sent"
    assert report("second", Report.REJECTED) == "failed"


def test_the_second_attempts_failure_counts_though_it_overtakes_its_answer(resend):
    report("second", Report.REJECTED)
    answer(resend, "second")
    assert Delivery.objects.values_list("status", "reason").get() == ("failed", "rejected")


@pytest.mark.parametrize("worker_lives", [True, False])
def test_it_counts_also_if_that_answer_never_comes(hub, worker_lives):
    hub.post("order", hub.user(), "email")
    answer(begin(), "first")
    report("first", Report.RETRY)
    second = begin()
    report("second", Report.REJECTED)

    answer(second) if worker_lives else leases.recover(timezone.now() + leases.LEASE)

    assert Delivery.objects.values_list("status", "reason").get() == ("failed", "rejected")


def test_a_long_texts_failures_are_not_taken_for_its_resends(hub):
    hub.post("order", hub.user(), "email")
    answer(begin(), "part 1")
    report("part 1", Report.RETRY)
    report("part 2", Report.RETRY)

    answer(begin())

    assert Delivery.objects.get().status == "unknown"


def test_a_late_receipt_from_one_provider_does_not_hide_the_next_ones(hub):
    hub.providers("sendgrid", "standby", standby={"like": "sendgrid"})
    hub.post("order", hub.user(), "email")
    answer(begin())
    second = begin()
    report("first", Report.ACCEPTED, provider="sendgrid")
    answer(second, "second")

    assert report("first", Report.REJECTED, provider="sendgrid") == "sent"
    assert report("second", Report.REJECTED, provider="standby") == "failed"


def test_a_first_copy_that_arrived_outweighs_a_second_that_failed(resend):
    answer(resend, "second")
    assert report("second", Report.REJECTED) == "failed"
    assert report("first", Report.DELIVERED) == "delivered"


def test_with_both_answers_lost_it_has_failed_only_once_both_are_reported(resend):
    answer(resend)
    assert [report(id, Report.REJECTED) for id in ("one", "other")] == ["unknown", "failed"]


def test_a_bounce_from_a_former_address_does_not_suppress_the_present_one(hub):
    hub.post("order", hub.user("ana", email="old@example.com"), "email")
    answer(begin())
    hub.user("ana", email="new@example.com")
    answer(begin(), "second")

    assert report("first", Report.BOUNCED, address="old@example.com") == "sent"
    assert Suppression.objects.get().address == "old@example.com"


def test_a_fault_of_the_account_fails_over_is_billed_thrice_and_can_be_replayed(hub):
    hub.providers("twilio", "vonage")
    notification = hub.post("order", hub.user(), "sms")

    def send_and_fail():
        hub.hurry()
        hub.drain()
        return report(hub.delivery(notification)["message_id"], Report.MISCONFIGURED)

    assert [send_and_fail() for _ in range(3)] == ["scheduled", "scheduled", "dead"]
    assert [message.vendor for message in hub.sandbox.messages()] == ["twilio", "vonage", "twilio"]
    assert report("another part", Report.ACCEPTED) == "dead"
    hub.api("POST", "/dead-letters/replay", {"filter": {}})
    assert send_and_fail() == "scheduled"
