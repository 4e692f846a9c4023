"""What APNs's and FCM's refusals and limits mean for a delivery."""

from datetime import datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.providers.models import ProviderState
from tests.support.hub import everywhere

ANDROID = [{"platform": "fcm", "token": "phone"}]
REFUSALS = [
    ("apns", {"error": "BadDeviceToken"}),
    ("apns", {"error": "DeviceTokenNotForTopic"}),
    ("apns", {"error": "InvalidPushType"}),
    ("apns", {"error": "SomethingNew", "status": 400}),
    ("fcm", {"error": "UNSPECIFIED_ERROR", "status": 400}),
    ("fcm", {"status": 400}),
]


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


def owner(hub, platform):
    return hub.user(devices=[{"platform": platform, "token": "ab" * 32}])


@pytest.mark.parametrize(
    "fault",
    [
        {"error": "BadEnvironmentKeyInToken"},
        {"error": "BadEnvironmentKeyIdInToken"},
        {"error": "SomethingNew", "status": 403},
        {"error": "BadPath"},
    ],
    ids=str,
)
def test_a_refused_key_or_url_takes_apns_out_and_spends_no_attempt(hub, fault):
    hub.sandbox.outage("apns", **fault)

    pushes = [hub.send("order", hub.user(), "push") for _ in range(3)]

    assert {(push["reason"], push["attempts"]) for push in pushes} == {("provider_down", 0)}
    assert ProviderState.objects.get(name="apns").opened_at
    assert len(hub.sandbox.requests()) == 1


@pytest.mark.parametrize(("vendor", "fault"), REFUSALS, ids=str)
def test_a_refusal_that_may_be_our_fault_fails_over(hub, vendor, fault):
    hub.providers(vendor, "standby", standby={"like": vendor})
    hub.sandbox.fail(vendor, **fault)
    notification = hub.post("order", owner(hub, vendor), "push")

    hub.drain()
    hub.hurry()
    hub.drain()

    push = hub.delivery(notification)
    assert (push["status"], push["provider"]) == ("sent", "standby")


@pytest.mark.parametrize(("vendor", "fault"), REFUSALS, ids=str)
def test_with_no_other_provider_it_is_a_dead_letter_that_can_be_replayed(hub, vendor, fault):
    hub.catalog(order=everywhere("orders", retry={"attempts": 1}))
    hub.sandbox.fail(vendor, **fault)
    notification = hub.post("order", owner(hub, vendor), "push")
    hub.drain()
    assert hub.standing(notification) == [("dead", "retries_exhausted")]

    hub.api("POST", "/dead-letters/replay", {"filter": {}})
    hub.drain()

    assert hub.standing(notification) == [("sent", None)]


@pytest.mark.parametrize("vendor", ["apns", "fcm"])
@pytest.mark.parametrize(
    "fault", [{"status": 504, "body": "Gateway Timeout"}, {"mode": "accept_then_drop"}], ids=str
)
def test_a_push_that_may_have_been_taken_stays_unknown(hub, vendor, fault):
    hub.providers(vendor, **{vendor: {"on_unknown": "dead"}})
    hub.sandbox.fail(vendor, **fault)

    assert hub.send("order", owner(hub, vendor), "push")["reason"] == "outcome_unknown"


def test_fcm_is_left_alone_for_ten_seconds_after_a_503(hub):
    hub.sandbox.fail("fcm", error="UNAVAILABLE")

    push = hub.send("order", hub.user(devices=ANDROID), "push")

    assert datetime.fromisoformat(push["due_at"]) >= timezone.now() + timedelta(seconds=10)


@pytest.mark.parametrize(("as_data", "kept"), [(False, ["Offer"]), (True, ["Alert", "Offer"])])
def test_an_alert_sent_as_data_outlasts_an_offer_to_an_offline_phone(hub, as_data, kept):
    alert = everywhere("security", channels=["push"])
    alert["templates"] = {"en": {"push": {"body": "Alert", "android_as_data": as_data}}}
    hub.catalog(alert=alert)
    user = hub.user(devices=ANDROID)

    hub.send("alert", user, "push", collapse_key="login")
    hub.send("offer", user, "push", data={"text": "Offer"})

    assert [push.body for push in hub.sandbox.kept_offline("phone")] == kept
