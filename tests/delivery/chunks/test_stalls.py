"""A campaign that cannot send rests, and goes on when it can."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.campaigns import expansion
from notifyhub.delivery.chunks import stalls
from notifyhub.delivery.models import Chunk, Delivery, Stall
from notifyhub.delivery.operations import pauses
from notifyhub.delivery.queue import tick
from notifyhub.providers.models import ProviderState
from preferences.models import Device
from tests.support.hub import everywhere


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr(expansion, "CHUNK", 10)
    monkeypatch.setattr(stalls, "PROBE", 5)
    with time_machine.travel(timezone.now(), tick=False):
        yield


def stop(how):
    if how == "paused":
        pauses.pause("provider", "apns", "ops")
    else:
        now = timezone.now()
        ProviderState.objects.create(name="apns", opened_at=now, probe_at=now + timedelta(days=1))


def mend(hub):
    pauses.resume("provider", "apns")
    ProviderState.objects.all().delete()
    hub.hurry()


def tried():
    return sum(Chunk.objects.exclude(blocked_by="").values_list("size", flat=True))


def on_fcm(people):
    Device.objects.bulk_create(
        Device(recipient=person, platform="fcm", token=f"fcm-token-{person.pk}")
        for person in people
    )


@pytest.mark.parametrize("how", ["paused", "provider_down"])
def test_a_stopped_campaign_tries_only_a_few_people_after_each_rest(desk, hub, how):
    desk.people(100)
    stop(how)
    campaign = desk.launch()
    desk.work()
    assert tried() == 10
    assert Stall.objects.exclude(blocked_by="").get().reason == how

    Stall.objects.update(until=timezone.now())
    desk.work()
    assert tried() == 15
    assert not Delivery.history.exists()

    mend(hub)
    desk.work()
    assert (desk.counts(campaign), len(desk.received())) == ({"sent": 100}, 100)
    assert not Stall.objects.exists()


def test_people_with_a_working_provider_are_not_held_up(desk, hub):
    people = desk.people(100)
    Device.objects.filter(recipient__in=people[::5]).delete()
    on_fcm(people[::5])
    stop("provider_down")
    campaign = desk.launch()
    desk.work()

    assert desk.counts(campaign) == {"sent": 20, "scheduled": 80}
    assert not Delivery.objects.exists()


@pytest.mark.parametrize("how", ["paused", "provider_down"])
def test_the_rows_of_people_who_were_partly_reached_rest_too(desk, hub, how):
    on_fcm(desk.people(60))
    stop(how)
    campaign = desk.launch()
    desk.work()
    assert desk.counts(campaign) == {"sent": 60, "scheduled": 60}

    hub.hurry()
    desk.work()
    assert 0 < Delivery.objects.filter(lease__gt=1).count() <= 25

    mend(hub)
    desk.work()
    assert (desk.counts(campaign), set(desk.received().values())) == ({"sent": 120}, {1})


def test_a_campaign_whose_chunks_become_rows_rests_too(desk, hub):
    hub.catalog(news=everywhere("offers", channels=["push"], collapse_key="news"))
    desk.people(100)
    stop("provider_down")
    campaign = desk.launch()
    desk.work()
    assert Delivery.objects.count() == 10

    mend(hub)
    desk.work()
    assert desk.counts(campaign) == {"sent": 100}


@pytest.mark.parametrize("how", ["paused", "provider_down"])
def test_the_trace_of_someone_who_has_not_been_tried_gives_the_cause(desk, hub, how):
    last = desk.people(100)[-1]
    stop(how)
    desk.launch()
    desk.work()

    [listed] = hub.api("GET", f"/notifications?user_id={last.external_id}").json()["results"]
    assert hub.standing(listed) == [("scheduled", how)]


def test_the_tick_leaves_the_pacer_alone_while_everything_is_stalled(desk, redis_client):
    def wakes_pacer():
        redis_client.flushall()
        tick.tick()
        return bool(redis_client.llen("control"))

    desk.people(100)
    stop("paused")
    desk.launch()
    desk.work()

    assert not wakes_pacer()
    with time_machine.travel(timezone.now() + stalls.REST):
        assert wakes_pacer()
