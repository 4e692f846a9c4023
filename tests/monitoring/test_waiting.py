"""Whatever waits is in /metrics with its reason and age, and alerts if it waits too long."""

from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from notifyhub.callbacks.models import Subscription
from notifyhub.core.ids import new_id
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.operations import pauses
from notifyhub.imports.models import Upload
from notifyhub.producers.models import Producer
from tests.campaigns.desk import Desk
from tests.monitoring.conftest import sum_up_all
from tests.support.hub import everywhere

DAY = timedelta(days=1)


@pytest.fixture
def clock(hub):
    with time_machine.travel(timezone.now()) as travelling:
        yield travelling


def both_email_vendors_fail(hub, count):
    hub.providers("sendgrid", "smtp")
    hub.sandbox.outage("sendgrid")
    hub.sandbox.outage("smtp")
    for _ in range(count):
        hub.post("order", hub.user(), "email")
    hub.drain()


def schedule(count, reason, ahead, queue="push.bulk"):
    due_at = timezone.now() + ahead
    held = {"channel": "push", "queue": queue, "status": "scheduled", "reason": reason}
    Delivery.objects.bulk_create(
        Delivery(notification_id=new_id(), due_at=due_at, **held) for _ in range(count)
    )


def test_an_outage_is_counted_and_its_age_runs_on_through_each_new_hold(hub, metric, clock):
    both_email_vendors_fail(hub, 40)
    for _ in range(3):
        clock.shift(60)
        hub.drain()

    assert metric("waiting", queue="email.high", reason="provider_down") == 40
    assert metric("waiting") == 40
    assert metric("waiting_age_seconds", reason="provider_down") >= 180

    hub.sandbox.clear_faults()
    for _ in range(2):  # a probe, then the rest
        clock.shift(60)
        hub.drain()
    assert metric("waiting", reason="provider_down") == 0
    assert metric("waiting_age_seconds", reason="provider_down") == 0


def test_a_pause_is_counted_from_when_it_held_them_and_not_from_their_acceptance(
    hub, metric, clock
):
    hub.post("order", hub.user(), "sms", send_at=(timezone.now() + DAY).isoformat())
    pauses.pause("producer", "shop", "sam")
    assert metric("waiting", reason="send_at") == 1
    clock.shift(DAY)
    hub.drain()
    clock.shift(100)
    hub.drain()

    assert metric("waiting", reason="paused") == metric("waiting") == 1
    assert 100 <= metric("waiting_age_seconds") < 3600

    pauses.resume("producer", "shop")
    assert metric("waiting", reason="due") == metric("waiting") == 1


def test_each_hold_has_its_own_reason(hub, metric):
    now, hour = timezone.now(), timedelta(hours=1)
    chain = {"channels": ["sms"], "fallback": [{"channel": "email", "after": "10m"}]}
    hub.catalog(
        summary=everywhere("orders", digest={"window": "1h"}),
        night=everywhere("orders", quiet_hours="hold"),
        chained=everywhere("orders") | chain,
    )
    asleep, away = hub.user(), hub.user()
    quiet = {"start": f"{now - hour:%H:%M}", "end": f"{now + hour:%H:%M}"}
    hub.api("PATCH", f"/users/{asleep['id']}/preferences", {"quiet_hours": quiet})
    hub.api("PATCH", f"/users/{away['id']}/preferences", {"paused_until": now + DAY})
    hub.sandbox.fail("apns", status=503, headers={"retry-after": "600"})
    hub.sandbox.fail("sendgrid", mode="accept_then_drop")
    hub.post("summary", hub.user(), "push")
    hub.post("night", asleep, "push")
    hub.post("order", away, "push")
    hub.post("order", hub.user(), "push")
    hub.post("order", hub.user(), "email")
    hub.post("chained", hub.user())
    hub.drain()
    hub.post("order", hub.user(), "push")

    reasons = [
        "digest",
        "quiet_hours",
        "user_paused",
        "retry",
        "unknown",
        "receipt",
        "fallback",
        "due",
    ]
    assert {r: metric("waiting", reason=r) for r in reasons} == dict.fromkeys(reasons, 1)
    assert metric("waiting") == len(reasons)


def test_a_campaigns_remainder_is_counted_running_or_paused(hub, metric):
    desk = Desk(hub)
    desk.people(30)
    campaign = desk.launch(rate="1/s")
    assert metric("waiting", reason="audience") == 1
    desk.step()
    left = 30 - len(hub.sandbox.messages())

    assert metric("waiting", queue="push.bulk", reason="campaign") == left > 20
    desk.do(campaign, "pause")
    assert metric("waiting", reason="campaign_paused") == metric("waiting") == left


def test_a_campaign_too_large_to_read_is_counted_whole_and_hides_no_other(hub, metric, monkeypatch):
    monkeypatch.setattr("notifyhub.monitoring.waiting.AT_A_GLANCE", 10)
    monkeypatch.setattr("notifyhub.monitoring.waiting.MOST", 20)
    desk = Desk(hub)
    desk.people(40)
    first = desk.launch(rate="1/s")
    desk.step()
    desk.do(first, "pause")
    paused = 40 - len(hub.sandbox.messages())
    desk.launch(rate="1/s")
    desk.release()

    for _ in ("at a glance", "after the deep count"):
        assert metric("waiting", reason="campaign_paused") == paused
        assert metric("waiting") == paused + 40
        sum_up_all()


@pytest.mark.parametrize(
    ("state", "reason"),
    [
        ({"url": "https://example.com/"}, "webhook"),
        ({"url": "https://example.com/", "failures": 3}, "webhook_failing"),
        ({"url": "https://example.com/", "paused": True}, "webhook_paused"),
        ({"topic": "results"}, "kafka"),
    ],
)
def test_the_outbox_is_counted(hub, metric, clock, state, reason):
    shop = Producer.objects.get(name="shop")
    Subscription.objects.create(producer=shop, events=["delivery.sent"], **state)
    for _ in range(2):
        hub.send("order", hub.user(), "email")
        clock.shift(60)

    assert metric("waiting", queue="callbacks", reason=reason) == metric("waiting") == 2
    assert metric("waiting_age_seconds", reason=reason) >= 120


def test_a_crowd_that_is_due_later_hides_no_trouble_and_is_counted_apart(hub, metric, clock):
    schedule(2500, "send_at", DAY)
    schedule(300, "quiet_hours", 2 * DAY)
    schedule(7, "provider_down", timedelta(minutes=1))

    assert metric("waiting", reason="provider_down") == 7
    assert metric("waiting", reason="send_at") == 2000
    sum_up_all()
    assert metric("waiting", reason="send_at") == 2500
    assert metric("waiting", reason="quiet_hours") == 300

    Delivery.objects.filter(reason="send_at").delete()
    assert metric("waiting", reason="send_at") == 0


def test_a_scrape_reads_no_more_deliveries_when_more_wait(hub, metric):
    def rows_read():
        read = (
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables"
            " WHERE relname = 'queue_delivery'"
        )
        with connection.cursor() as cursor:
            cursor.execute(f"BEGIN; {read}")
            [before] = cursor.fetchone()
            assert metric("waiting") == 2000
            cursor.execute(read)
            [after] = cursor.fetchone()
            cursor.execute("ROLLBACK")
        return after - before

    schedule(3000, "send_at", DAY)
    few = rows_read()
    schedule(6000, "send_at", DAY)

    assert 2000 <= rows_read() <= few


def test_urgent_messages_that_wait_for_a_provider_alert_with_their_number(hub, watching):
    both_email_vendors_fail(hub, 40)
    for _ in range(3):
        watching.after(40)
        hub.drain()

    [alert] = [e["data"] for e in watching.receiver.taken() if e["data"]["kind"] == "long_wait"]
    assert alert["subject"] == "email.high provider_down"
    assert alert["detail"].startswith("A provider to come back: 40 waiting, the oldest since")


def test_a_forgotten_pause_or_upload_alerts_and_a_planned_wait_does_not(hub, watching):
    watching.configure(wait_after="100s")
    pauses.pause("type", "offer", "sam")
    hub.send("offer", hub.user(), "email")
    hub.post("order", hub.user(), "sms", send_at=(timezone.now() + DAY).isoformat())
    upload = Upload.objects.create(file_name="people.csv", author="kim", status="waiting")

    assert watching.after(0) == watching.after(40) == watching.after(40) == []
    assert watching.after(40) == [
        ("started", "long_wait", "email.bulk paused"),
        ("started", "long_wait", "background upload"),
    ]
    upload.delete()
    assert watching.after(30)[2:] == [("cleared", "long_wait", "background upload")]
