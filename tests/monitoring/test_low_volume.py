"""Troubles that touch too few messages to open a breaker or to fill the dead-letter queue."""

from notifyhub.delivery.models import Delivery, Lane
from notifyhub.delivery.operations import dead_letters
from notifyhub.monitoring.models import Alert
from tests.support.hub import everywhere


def test_a_dead_critical_message_alerts_at_once_and_another_kind_does_not(hub, watching):
    once = {"retry": {"attempts": 1}}
    hub.catalog(reset=everywhere("security", **once), order=everywhere("orders", **once))
    hub.sandbox.fail("sendgrid", status=503)
    hub.send("order", hub.user(), "email")
    assert watching.after(5) == []

    hub.sandbox.fail("sendgrid", status=503)
    hub.send("reset", hub.user(), "email")
    assert watching.after(5) == [("started", "critical_dead", "reset")]

    hub.sandbox.fail("apns", error="ServiceUnavailable")
    hub.send("reset", hub.user(), "push")
    Delivery.objects.update(lane=Lane.SUSPECT)  # as if they had killed their workers
    assert len(watching.after(5)) == 1
    assert Alert.objects.get().detail.endswith("queue holds 2 (2 retries_exhausted).")

    dead_letters.discard({"type": "reset"}, "a test")
    assert watching.after(30)[1:] == [("cleared", "critical_dead", "reset")]


def test_a_provider_that_fails_minutes_apart_alerts_though_its_standby_sends_all(
    hub, watching, metric
):
    hub.providers("sendgrid", "smtp")
    hub.sandbox.outage("sendgrid")
    for _ in range(3):
        assert watching.after(300) == []
        notification = hub.post("order", hub.user(), "email")
        hub.drain()
        hub.hurry()
        hub.drain()
        assert hub.standing(notification) == [("sent", None)]

    assert watching.after(5) == [("started", "provider_failing", "sendgrid")]
    assert metric("provider_failures") == metric("provider_failures", provider="sendgrid") == 3

    hub.sandbox.clear_faults()
    hub.send("order", hub.user(), "email")
    assert watching.after(30)[1:] == [("cleared", "provider_failing", "sendgrid")]


def test_a_failing_provider_that_is_no_longer_tried_stops_alerting(hub, watching):
    hub.catalog(once=everywhere("orders", retry={"attempts": 1}))
    hub.sandbox.outage("sendgrid")
    for _ in range(3):
        hub.send("once", hub.user(), "email")

    assert watching.after(0) == []
    assert watching.after(15) == [("started", "provider_failing", "sendgrid")]
    assert watching.after(15 * 60)[1:] == [("cleared", "provider_failing", "sendgrid")]


def test_a_request_that_hangs_and_then_times_out_is_one_failure(hub, metric, monkeypatch):
    monkeypatch.setattr("notifyhub.delivery.send.sender.SILENCE", 0.1)
    hub.providers("sendgrid", sendgrid={"timeout": "2s"})
    hub.sandbox.fail("sendgrid", mode="hang")

    assert hub.send("order", hub.user(), "email")["status"] == "unknown"
    assert metric("provider_failures") == 1
