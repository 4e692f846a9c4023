"""Slow vendors delay only their own messages, and our own slowness is not held against them."""

import time
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from notifyhub.delivery.history.timeline import Step
from notifyhub.delivery.models import Delivery, Event
from notifyhub.delivery.queue import leases, tick
from notifyhub.delivery.send import in_flight, sender
from notifyhub.delivery.send import prepare as prepare_step
from notifyhub.delivery.send.sender import Sender
from notifyhub.providers.models import ProviderState
from notifyhub.providers.transport import Transport
from tests.support.races import at_once
from tests.support.waiting import wait_for


def android(hub, number):
    return hub.user(devices=[{"platform": "fcm", "token": f"android-{number}"}])


def tally(*fields):
    return Counter(Delivery.objects.values_list(*fields))


@pytest.mark.parametrize("backlog_type", ["order", "alert"])
def test_a_slow_providers_backlog_holds_up_no_other_provider(hub, monkeypatch, backlog_type):
    monkeypatch.setattr("channels_push.fcm.Fcm.window", 3)
    monkeypatch.setattr(sender, "SILENCE", 600)
    hub.providers("apns", "fcm", fcm={"timeout": "20s"})
    hub.sandbox.fail("fcm", mode="hang", times=3)
    for number in range(12):
        hub.post(backlog_type, android(hub, number), "push")
    hub.post(backlog_type, hub.user(), "push")

    def meanwhile():
        hub.sandbox.wait_for(1, "apns", timeout=15)
        wait_for(lambda: len(hub.sandbox.requests("fcm")) == 3)
        waiting = Delivery.objects.filter(address__startswith="android", attempts=0).count()
        hub.sandbox.reset()  # which drops the hanging requests
        return waiting

    assert at_once(Sender("push.high").run, meanwhile)[1] == 9
    hub.hurry()
    hub.drain()
    assert tally("status") == {("sent",): 13}


def test_a_blocked_message_keeps_its_turn_even_if_its_provider_is_removed(hub):
    blocked, fresh = (hub.post("order", hub.user(), "sms")["deliveries"][0]["id"] for _ in range(2))
    Delivery.objects.filter(id=blocked).update(lane=-1, blocked_by="twilio", due_at=timezone.now())

    def first(rooms):
        [claimed] = leases.claim("sms.high", [], 1, timezone.now(), rooms=rooms)
        Delivery.objects.filter(id=blocked).update(status="queued", lane=-1, blocked_by="twilio")
        return str(claimed.id), claimed.lane

    assert first({"twilio": 1}) == (blocked, 1)
    assert first({"twilio": 0}) == (fresh, 1)
    assert first({"vonage": 1}) == (blocked, 1)


@pytest.mark.parametrize("fault", [{"status": 429}, {"status": 401}])
def test_a_message_held_for_its_provider_goes_before_those_that_came_meanwhile(
    hub, monkeypatch, fault
):
    monkeypatch.setattr("channels_email.sendgrid.SendGrid.window", 1)
    hub.sandbox.fail("sendgrid", **fault)
    hub.send("order", channel="email", to={"email": "first@example.com"})
    for number in range(3):
        hub.post("order", channel="email", to={"email": f"later{number}@example.com"})
    ProviderState.objects.all().delete()
    Delivery.objects.filter(status="scheduled").update(due_at=timezone.now())

    hub.drain()

    assert hub.sandbox.messages()[0].to == "first@example.com"


def test_a_request_that_cannot_start_soon_meets_the_rules_again_and_blames_nobody(hub, monkeypatch):
    hub.providers("sendgrid", "smtp")
    stays, leaves = hub.user(), hub.user()
    notifications = [hub.post("order", user, "email") for user in (stays, leaves)]
    prepare, clock, lost = prepare_step.prepare, time.monotonic, []

    def slowly(*arguments):
        prepared = prepare(*arguments)
        if not lost:
            lost.append(in_flight.START_WITHIN + 1)
            choice = {"categories": {"orders": {"email": False}}}
            hub.api("PATCH", f"/users/{leaves['id']}/preferences", choice)
        return prepared

    monkeypatch.setattr(prepare_step, "prepare", slowly)
    monkeypatch.setattr(time, "monotonic", lambda: clock() + sum(lost))
    hub.drain()

    sent, stopped = map(hub.delivery, notifications)
    assert (sent["provider"], sent["attempts"]) == ("sendgrid", 1)
    assert [event["result"] for event in sent["events"]] == ["accepted"]
    assert (stopped["reason"], len(hub.sandbox.requests())) == ("opted_out", 1)


def test_a_worker_that_is_held_up_opens_no_breaker_and_the_trace_says_whose_fault_it_was(
    hub, monkeypatch
):
    monkeypatch.setattr(sender, "SILENCE", 1.2)
    hub.providers("sendgrid", sendgrid={"timeout": "2s"})
    hub.sandbox.fail("sendgrid", mode="accept_then_hang", times=None)
    for number in range(12):
        hub.post("order", channel="email", to={"email": f"n{number}@example.com"})
    collect = Transport.collect

    def frozen(wire, timeout):
        outcomes = collect(wire, timeout)
        time.sleep(2.5)
        return outcomes

    monkeypatch.setattr(Transport, "collect", frozen)
    Sender("email.high").run()

    assert not ProviderState.objects.exclude(opened_at=None).exists()
    told = {Step.model_validate(event).words for event in Event.objects.filter(kind="attempt")}
    assert told == {"The worker was held up while sending. sendgrid may have taken it."}


def test_requests_that_are_slow_while_others_are_answered_open_no_breaker(hub, monkeypatch):
    monkeypatch.setattr(sender, "SILENCE", 1.5)
    opened = []
    monkeypatch.setattr("notifyhub.providers.breaker.failed", lambda *why: opened.append(why))
    hub.sandbox.fail("sendgrid", delay=2.5, times=12)
    for number in range(12):
        hub.post("order", channel="email", to={"email": f"n{number}@example.com"})
    take_work = Sender._take_work

    def with_traffic(self, *arguments):
        if Delivery.objects.filter(address__startswith="n").exclude(status="sent").exists():
            hub.post("order", channel="email", to={"email": "quick@example.com"})
        return take_work(self, *arguments)

    monkeypatch.setattr(Sender, "_take_work", with_traffic)
    hub.drain()

    assert (opened, set(tally("status"))) == ([], {("sent",)})


def test_a_lease_is_renewed_while_its_vendor_is_awaited_and_the_queue_goes_on(hub, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=6))
    monkeypatch.setattr(in_flight, "LEASE_MARGIN", -60)  # or no request could start in so short one
    monkeypatch.setattr(sender, "CLAIM_FOR", 1)
    hub.providers("smtp", smtp={"timeout": "20s"})
    hub.sandbox.fail("smtp", to="slow@example.com", delay=9)
    slow = hub.post("order", channel="email", to={"email": "slow@example.com"})

    def meanwhile():
        first_lease = wait_for(lambda: Delivery.objects.get().check_at)
        wait_for(lambda: Delivery.objects.get().check_at > first_lease)
        hub.post("alert", channel="email", to={"email": "next@example.com"})
        wait_for(lambda: tick.tick() or tally("status") == {("sent",): 2})

    at_once(Sender("email.high").run, meanwhile)

    assert [event["result"] for event in hub.delivery(slow)["events"]] == ["accepted"]
    assert [message.to for message in hub.sandbox.messages()] == [
        "next@example.com",
        "slow@example.com",
    ]
