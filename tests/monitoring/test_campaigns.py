"""The metrics and alerts see a campaign's people, though they are in chunks and have no rows."""

from datetime import timedelta

import pytest
from django.utils import timezone

from notifyhub.campaigns import expansion
from notifyhub.delivery.chunks import leases
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.operations import pauses
from notifyhub.monitoring import waiting
from tests.campaigns.desk import Desk
from tests.monitoring.conftest import sum_up_all


@pytest.fixture
def desk(hub):
    return Desk(hub)


def test_released_people_are_a_backlog_whose_age_any_claim_ends(desk, metric, watching):
    watching.configure(wait_after="100s")
    desk.people(30)
    desk.launch()
    desk.release()
    sum_up_all()
    assert metric("queue_depth", queue="push.bulk") == metric("waiting", reason="due") == 30

    assert watching.after(0) == watching.after(40) == watching.after(40) == []
    sum_up_all()
    assert watching.after(40) == [("started", "long_wait", "push.bulk due")]
    assert metric("queue_age_seconds", queue="push.bulk") >= 120

    leases.claim("push.bulk", 10, timezone.now(), {})
    assert (metric("queue_depth"), metric("queue_age_seconds"), metric("waiting")) == (20, 0, 30)


def test_people_whose_time_has_not_come_wait_for_their_send_time(desk, metric):
    desk.people(2, timezone="Pacific/Kiritimati")
    desk.people(3, timezone="UTC")
    desk.launch(schedule={"local_time": f"{timezone.now() + timedelta(hours=14):%Y-%m-%dT%H:%M}"})
    desk.work()

    assert metric("waiting", reason="send_at") == metric("waiting") == 3
    assert metric("queue_depth") == 0


def test_a_pause_holds_the_tried_and_the_untried_alike(desk, metric, watching):
    watching.configure(wait_after="100s")
    desk.people(1200)
    pauses.pause("type", "news", "sam")
    desk.launch()
    for _ in range(4):
        desk.step()
        told = watching.after(40)

    assert not Delivery.objects.exists()
    [wait] = waiting.read(timezone.now())
    assert (wait.cause, wait.subject, wait.count) == ("paused", "type:news", 1200)
    assert metric("queue_depth") == 0
    assert told == [("started", "long_wait", "push.bulk paused")]

    pauses.resume("type", "news")
    assert metric("waiting", reason="paused") == 0
    assert metric("waiting") == 1200


def test_an_outage_that_only_a_campaign_meets_is_counted_and_alerts(hub, desk, metric, watching):
    hub.providers("apns")
    hub.sandbox.outage("apns")
    desk.people(30)
    desk.launch()
    desk.step()
    desk.people(60)
    desk.launch()
    for _ in range(3):
        desk.step()
        told = watching.after(20)
    desk.step()
    sum_up_all()

    assert told == [("started", "breaker_open", "apns")]
    assert metric("waiting", reason="provider_down") == metric("waiting") == 120
    assert metric("waiting_age_seconds", reason="provider_down") >= 60
    assert metric("attempts_total", provider="apns", result="retry") >= 5


def test_chunks_beyond_the_limit_are_known_from_the_campaigns_counts(desk, metric, monkeypatch):
    monkeypatch.setattr(expansion, "CHUNK", 2)
    monkeypatch.setattr(waiting, "AT_A_GLANCE", 3)
    monkeypatch.setattr(waiting, "MOST", 5)
    desk.people(40)
    desk.launch(rate="1/s")
    desk.release()

    for _ in ("at a glance", "after the deep count"):
        assert metric("waiting") == 40
        sum_up_all()


def test_compact_records_are_timed_from_when_they_were_due(hub, desk, metric, watching):
    desk.people(5)
    desk.launch()
    desk.release()
    watching.clock.shift(timedelta(minutes=10))
    hub.drain()
    sum_up_all()

    assert [metric("latency_seconds_bucket", le=top) for top in ("300.0", "900.0")] == [0, 5]
    assert 3000 <= metric("latency_seconds_sum", priority="bulk") < 4500
