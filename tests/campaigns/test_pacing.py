import json
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.campaigns import background, tasks
from notifyhub.campaigns.models import Pacer
from notifyhub.campaigns.pacing import pacer
from notifyhub.delivery.models import Delivery, Lane
from notifyhub.delivery.queue import leases, tick


@pytest.fixture
def pace_for(desk):
    """Steps four times a second on a clock that moves only then."""
    with time_machine.travel(timezone.now(), tick=False) as clock:

        def pace_for(seconds):
            for _ in range(seconds * 4):
                desk.step()
                clock.shift(0.25)

        yield pace_for


def test_a_campaign_keeps_its_rate_which_can_be_changed_as_it_runs(desk, pace_for):
    desk.people(60)
    campaign = desk.launch(rate="240/m")
    pace_for(2)
    assert desk.counts(campaign)["sent"] == 8

    desk.patch(campaign, rate="12/s")
    pace_for(1)
    assert desk.counts(campaign)["sent"] == 20


def test_campaigns_share_the_bulk_rate(desk, pace_for, settings):
    settings.BULK_RATE = 8
    desk.people(20)
    campaigns = [desk.launch(), desk.launch(type="letter")]
    pace_for(2)
    assert sorted(desk.counts(campaign)["sent"] for campaign in campaigns) == [7, 8]


def test_a_region_with_a_rate_does_not_hold_up_the_rest(desk, pace_for, settings):
    settings.REGION_ATTRIBUTE, settings.REGION_RATES = "market", {"eu": 4}
    desk.people(30, attributes={"market": "eu"})
    others = desk.people(10, attributes={"market": "us"}) + desk.people(10)
    desk.launch(type="letter")
    pace_for(2)
    assert {person.email for person in others} <= set(desk.received())
    assert len(desk.received()) == 20 + 8


def test_a_bulk_message_from_the_api_does_not_wait_for_a_campaign(desk, hub):
    desk.people(60)
    desk.launch()
    desk.step()
    notification = hub.post("news", hub.user())
    desk.release()
    [first] = leases.claim("push.bulk", [], 1, timezone.now())
    assert str(first.notification_id) == notification["id"]


def test_a_second_pacer_stands_back_until_the_first_ones_lease_ends(desk):
    desk.people(3)
    desk.launch()
    background.advance()
    Pacer.objects.update(held_until=timezone.now() + timedelta(minutes=1))
    pacer.pace()
    assert Delivery.objects.filter(lane=Lane.PACED).count() == 3

    Pacer.objects.update(held_until=timezone.now())
    pacer.pace()
    assert Delivery.objects.filter(lane=Lane.ORDINARY).count() == 3
    assert not pacer.step(desk.holder)


def test_the_tick_calls_the_pacer_only_while_a_run_is_open(desk, redis_client):
    desk.people(3)
    with CaptureQueriesContext(connection) as made:
        tick.tick()
    assert (len(made), redis_client.llen("control")) == (2, 0)

    desk.launch()
    redis_client.flushall()
    redis_client.rpush("control", *["a tick that waits"] * 5)
    tick.tick()
    [task] = map(json.loads, redis_client.lrange("control", 0, -6))
    assert task["headers"]["task"] == tasks.pace.name
