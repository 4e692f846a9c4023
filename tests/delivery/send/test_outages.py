from collections import Counter
from contextlib import closing
from datetime import datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import tick
from notifyhub.delivery.receipts import reconcile
from notifyhub.delivery.send import sender
from notifyhub.delivery.send.sender import Sender
from notifyhub.monitoring.config import Config
from notifyhub.monitoring.findings import findings
from notifyhub.providers import breaker, rate
from notifyhub.providers.capacity import Capacity
from notifyhub.providers.models import ProviderState
from tests.support.hub import everywhere
from tests.support.races import at_once
from tests.support.waiting import wait_for


@pytest.fixture
def clock():
    """Stopped, so that no retry or probe comes due unless the test says so."""
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


def email(hub, count, type="order"):
    for number in range(count):
        hub.post(type, channel="email", to={"email": f"n{number}@example.com"})
    hub.drain()


def tally(*fields):
    return Counter(Delivery.objects.values_list(*fields))


def is_open(name):
    return ProviderState.objects.filter(name=name, opened_at__isnull=False).exists()


def test_a_retry_prefers_the_next_provider(hub, clock):
    hub.providers("sendgrid", "smtp")
    hub.sandbox.fail("sendgrid", status=503)
    email(hub, 1)
    clock.shift(1)
    hub.drain()
    assert tally("status", "provider", "attempts") == {("sent", "smtp", 2): 1}


def test_an_outage_moves_traffic_refunds_its_streak_and_a_probe_brings_it_back(hub, clock):
    hub.providers("sendgrid", "smtp")
    hub.sandbox.outage("sendgrid")
    email(hub, 9)
    assert not is_open("sendgrid")

    email(hub, 12)
    asked = len(hub.sandbox.requests("sendgrid"))
    email(hub, 3)
    assert tally("status", "provider", "attempts") == {("sent", "smtp", 1): 24}
    assert len(hub.sandbox.requests("sendgrid")) == asked

    hub.sandbox.clear_faults()
    clock.shift(2)
    email(hub, 3)
    assert len(hub.sandbox.messages("sendgrid")) == 1
    email(hub, 3)
    assert len(hub.sandbox.messages("sendgrid")) == 4


def test_with_no_provider_left_deliveries_wait_without_spending_attempts(hub, clock):
    hub.catalog(order=everywhere("orders", retry={"attempts": 2}))
    hub.sandbox.outage("sendgrid")
    email(hub, 12)
    for _ in range(5):
        clock.shift(30)
        hub.drain()
    assert tally("status", "reason", "attempts") == {("scheduled", "provider_down", 0): 12}
    assert len(hub.sandbox.requests()) == 12 + 5

    hub.sandbox.clear_faults()
    for _ in range(2):
        clock.shift(30)
        hub.drain()

    assert tally("status", "attempts") == {("sent", 1): 12}


@pytest.mark.parametrize(("status", "people"), [(503, 1), (504, 1), (503, 12)])
def test_no_retry_resend_or_probe_comes_sooner_than_the_vendor_asks(hub, clock, status, people):
    hub.sandbox.fail("fcm", status=status, headers={"Retry-After": "15"}, times=None)
    for number in range(people):
        hub.post("order", hub.user(devices=[{"platform": "fcm", "token": f"t{number}"}]), "push")

    asked = []
    for seconds in (0, 14, 2, 13):
        clock.shift(seconds)
        hub.drain()
        asked.append(len(hub.sandbox.requests("fcm")) - people)

    assert asked == [0, 0, 1, 1]


def test_a_critical_message_with_another_way_to_go_is_not_the_probe(hub, clock):
    hub.providers("sendgrid", "smtp")
    hub.sandbox.outage("sendgrid")
    email(hub, 10)
    clock.shift(2)

    email(hub, 1, "alert")

    assert len(hub.sandbox.requests("sendgrid")) == 10


def test_a_message_that_its_cap_stops_leaves_the_probe_to_the_next(hub, clock):
    hub.catalog({"caps": [{"kind": "marketing", "limit": 1, "per": "1h"}]})
    user, now = hub.user(), timezone.now()
    hub.send("offer", user, "push")
    ProviderState.objects.create(name="apns", opened_at=now - timedelta(minutes=20), probe_at=now)

    assert hub.send("offer", user, "push")["reason"] == "frequency_cap"
    assert hub.send("alert", hub.user(), "push")["status"] == "sent"


def test_one_bad_address_trips_nothing(hub, clock):
    hub.sandbox.fail("twilio", error="21408", times=None)
    user = hub.user()
    for _ in range(15):
        hub.post("order", user, "sms")
    hub.drain()

    assert not is_open("twilio")
    assert tally("reason", "attempts") == {("retry", 1): 15}


def test_a_refused_key_takes_the_provider_out_at_once_and_prunes_nothing(hub, clock):
    hub.providers("sendgrid", "smtp", sendgrid={"api_key": "SG.wrong"})
    email(hub, 1)
    assert tally("status", "provider", "attempts") == {("sent", "smtp", 1): 1}
    assert is_open("sendgrid")
    assert ProviderState.objects.get().misconfigured_at
    assert hub.api("GET", "/suppressions").json()["results"] == []


def test_a_vendor_that_hangs_trips_its_breaker_before_any_timeout(hub, monkeypatch):
    monkeypatch.setattr(sender, "SILENCE", 0.1)
    hub.providers("sendgrid", "smtp", sendgrid={"timeout": "20s"})
    hub.sandbox.outage("sendgrid", mode="hang")
    for number in range(10):
        hub.post("order", channel="email", to={"email": f"n{number}@example.com"})

    def meanwhile():
        wait_for(lambda: is_open("sendgrid"))
        hub.post("alert", channel="email", to={"email": "late@example.com"})
        hub.sandbox.wait_for(1, "smtp")
        still_waiting = Delivery.objects.filter(provider="sendgrid", status="sending").count()
        hub.sandbox.reset()
        return still_waiting

    assert at_once(Sender("email.high").run, meanwhile)[1] == 10


def test_throttling_obeys_retry_after_spends_no_attempt_and_trips_nothing(hub, clock):
    hub.catalog(order=everywhere("orders", retry={"attempts": 1}))
    hub.sandbox.fail("sendgrid", status=429, headers={"Retry-After": "90"}, times=12)
    email(hub, 12)
    newcomer = hub.send("alert", hub.user(), "email")

    assert tally("status", "reason", "attempts") == {("scheduled", "rate_limit", 0): 13}
    assert datetime.fromisoformat(newcomer["due_at"]) == timezone.now() + timedelta(seconds=90)
    assert not is_open("sendgrid")
    clock.shift(89)
    hub.drain()
    assert len(hub.sandbox.requests()) == 12
    clock.shift(1)
    hub.drain()
    assert tally("status") == {("sent",): 13}


def test_routing_by_kind_and_country(hub):
    hub.providers(
        *("sendgrid", "smtp", "vonage", "twilio"),
        sendgrid={"kinds": ["marketing"]},
        vonage={"countries": ["ES", "PT"]},
    )
    spanish, american = hub.user(phone="+34612345678"), hub.user()

    assert [hub.send(type, american, "email")["provider"] for type in ("offer", "alert")] == [
        "sendgrid",
        "smtp",
    ]
    assert [hub.send("order", user, "sms")["provider"] for user in (spanish, american)] == [
        "vonage",
        "twilio",
    ]


def test_routing_by_app(hub):
    apps = {app: {"like": "apns", "app": app} for app in ("rider", "driver")}
    hub.providers("rider", "driver", "fcm", **apps)
    hub.catalog(ride=everywhere("orders", apps=["rider"]))
    devices = [
        ("apns", "a1", "driver"),
        ("apns", "a2", None),
        ("fcm", "f1", "driver"),
        ("fcm", "f2", "rider"),
    ]
    user = hub.user(
        devices=[dict(zip(("platform", "token", "app"), d, strict=True)) for d in devices]
    )
    order, ride = hub.post("order", user, "push"), hub.post("ride", user, "push")

    hub.drain()

    assert [d["provider"] for d in hub.deliveries(order)] == ["driver", "rider", "fcm", "fcm"]
    assert [d["address"] for d in hub.deliveries(ride)] == ["a2", "f2"]


def test_a_bucket_is_shared_and_keeps_a_reserve_for_urgent_traffic(redis_client):
    hourly = 1 / 3600

    def take(urgent):
        return rate.take("vendor", hourly, 10, urgent=urgent)

    assert [take(False), take(False), take(True), take(True)] == [1, 0, 1, 0]
    rate.give_back("vendor", hourly, 1)
    assert [take(False), take(True)] == [0, 1]


def test_no_more_is_claimed_than_the_rate_allows_and_a_standby_does_not_lift_it(hub):
    hub.providers("twilio", "vonage", twilio={"rate": "1/h"})

    def room(urgent):
        with closing(Capacity("sms", {}, 500, timezone.now(), urgent=urgent)) as capacity:
            return capacity.room

    assert [room(True), room(False), room(True)] == [2, 1, 2]


def test_what_is_over_one_providers_rate_waits_without_holding_up_the_others(hub):
    hub.providers("apns", "fcm", apns={"rate": "1/h"})
    devices = [{"platform": "apns", "token": f"a{n}"} for n in range(4)]
    notification = hub.post(
        "order", hub.user(devices=[*devices, {"platform": "fcm", "token": "t"}]), "push"
    )

    hub.drain()

    assert Counter(hub.standing(notification)) == {
        ("sent", None): 3,
        ("scheduled", "rate_limit"): 2,
    }
    assert len(hub.sandbox.messages("fcm")) == 1


def test_no_message_is_risked_on_a_vendor_that_swallows_them_until_it_answers(hub, clock):
    def text(type, number=0):
        return hub.send(type, channel="sms", to={"phone": f"+120255501{number:02}"})["provider"]

    hub.providers("twilio", "vonage")
    hub.sandbox.outage("twilio")
    for number in range(10):
        text("order", number)

    clock.shift(timedelta(minutes=10))
    tick.tick()
    reconcile.reconcile_overdue()
    clock.shift(40)
    assert [text("order"), text("alert")] == ["vonage", "vonage"]

    hub.sandbox.clear_faults()
    breaker.ask_vendors(timezone.now())
    clock.shift(10)
    assert [text("alert"), text("order"), text("alert")] == ["vonage", "twilio", "twilio"]


def test_a_breaker_that_nothing_probes_closes_after_five_minutes(hub, clock):
    hub.sandbox.outage("sendgrid")
    email(hub, 10)
    for minutes, still_open in [(4, True), (2, False)]:
        clock.shift(timedelta(minutes=minutes))
        tick.tick()
        assert is_open("sendgrid") is still_open


def test_a_template_with_a_bad_sender_does_not_take_the_provider_from_others(hub, clock):
    content = {"subject": "Sale", "html": "Sale", "from": "unverified@example.com"}
    sale = {"category": "offers", "channels": ["email"], "templates": {"en": {"email": content}}}
    hub.catalog(sale=sale)
    email(hub, 15, "sale")

    assert hub.send("alert", hub.user(), "email")["status"] == "sent"
    assert ProviderState.objects.get().misconfigured_at


def test_a_long_throttle_is_a_finding(hub, clock):
    hub.sandbox.fail("sendgrid", status=429, headers={"Retry-After": "3600"})
    email(hub, 1)
    assert "sendgrid" in [finding.subject for finding in findings(Config(), timezone.now())]
