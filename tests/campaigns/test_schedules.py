from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection
from django_celery_beat.models import PeriodicTask

from notifyhub.campaigns import forecast, runs, tasks
from notifyhub.campaigns.models import Campaign
from notifyhub.campaigns.schedules import parse_schedule
from notifyhub.delivery.models import Delivery, Run
from tests.campaigns.desk import errors
from tests.support.hub import everywhere

MONDAYS = {"cron": "0 9 * * 1", "timezone": "Europe/Madrid"}


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.fixture
def clock():
    """A Friday."""
    with time_machine.travel(utc("2027-02-26T12:00")) as traveller:
        yield lambda text: traveller.move_to(utc(text))


def test_a_time_is_a_clocked_entry_and_the_audience_is_read_when_it_comes(desk, clock):
    campaign = desk.launch(type="letter", schedule={"at": "2027-03-01T09:00:00+01:00"})
    assert (campaign["status"], campaign["next_run_at"]) == ("scheduled", "2027-03-01T08:00:00Z")
    entry = PeriodicTask.objects.get()
    assert (entry.clocked.clocked_time, entry.one_off) == (utc("2027-03-01T08:00"), True)
    assert (entry.task, entry.queue) == (tasks.start.name, "control")
    tasks.start(campaign["id"])  # too early
    assert not Run.objects.exists()
    [newcomer] = desk.people(1)

    clock("2027-03-01T08:00")
    tasks.start(campaign["id"])
    desk.work()

    assert desk.received() == {newcomer.email: 1}
    assert desk.get(campaign)["status"] == "finished"
    assert not PeriodicTask.objects.get().enabled


def test_beats_that_fire_together_start_one_run(desk, clock):
    campaign = desk.launch(schedule=MONDAYS)
    clock("2027-03-01T08:00")

    def fire(_):
        try:
            tasks.start(campaign["id"])
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fire, range(4)))
    assert Run.objects.get().occurrence == utc("2027-03-01T08:00")


def test_a_local_time_is_met_in_each_recipients_zone(desk, clock):
    zones = ("Asia/Tokyo", "", "America/New_York")
    tokyo, nowhere, york = (desk.people(1, timezone=zone)[0] for zone in zones)
    campaign = desk.launch(type="letter", schedule={"local_time": "2027-03-01T09:00"})
    assert campaign["next_run_at"] == "2027-02-28T19:00:00Z"
    clock("2027-02-28T19:01")
    desk.work()
    shown = desk.get(campaign)
    assert (shown["status"], shown["next_run_at"]) == ("scheduled", "2027-02-28T23:59:00Z")

    reached = []
    for person, hour in ((tokyo, "00"), (nowhere, "09"), (york, "14")):
        clock(f"2027-03-01T{hour}:00")
        desk.work()
        reached.append(person.email)
        assert list(desk.received()) == reached
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("finished", {"sent": 3})
    assert Delivery.history.get(address=york.email).expires_at == utc("2027-03-02T14:00")


def test_a_local_time_starts_sooner_for_an_audience_further_east(desk, clock):
    desk.people(1, timezone="America/Denver")
    [tokyo] = desk.people(1, timezone="Asia/Tokyo")
    denver = {"where": [{"field": "timezone", "op": "eq", "value": "America/Denver"}]}
    schedule = {"local_time": "2027-02-26T22:00"}
    campaign = desk.launch(type="letter", schedule=schedule, audience=denver)
    assert campaign["next_run_at"] == "2027-02-27T04:59:00Z"

    desk.patch(campaign, audience={"all": True})
    clock("2027-02-26T13:01")
    desk.work()

    assert list(desk.received()) == [tokyo.email]


@pytest.mark.parametrize("exact_up_to", [50, 1])
def test_the_forecast_gives_the_first_and_last_person_with_their_holds(
    desk, clock, monkeypatch, exact_up_to
):
    monkeypatch.setattr(forecast, "EXACT_UP_TO", exact_up_to)
    monkeypatch.setattr(forecast, "SAMPLE", 1)
    desk.people(1, timezone="Pacific/Auckland", unsubscribed=True)
    desk.people(1, timezone="Asia/Tokyo"), desk.people(20)
    desk.people(1, timezone="America/New_York", quiet_start="22:00", quiet_end="11:00")
    desk.draft(schedule={"local_time": "2027-03-01T09:00"})

    found = forecast.forecast(Campaign.objects.get())

    assert found.first_at == utc("2027-03-01T00:00")
    assert utc("2027-03-01T16:00") <= found.last_at <= utc("2027-03-01T16:01")


def test_where_a_local_time_has_passed_it_goes_at_once(desk, clock):
    [tokyo], _ = desk.people(1, timezone="Asia/Tokyo"), desk.people(1, timezone="America/Denver")
    desk.launch(type="letter", schedule={"local_time": "2027-02-26T09:00"})
    desk.work()
    assert list(desk.received()) == [tokyo.email]


def test_cron_runs_at_each_occurrence_until_the_campaign_expires(desk, clock):
    [person] = desk.people(1)
    campaign = desk.launch(type="letter", schedule=MONDAYS, expires_at="2027-03-10T00:00:00Z")
    crontab = PeriodicTask.objects.get().crontab
    assert (crontab.hour, crontab.day_of_week, crontab.day_of_month) == ("9", "1", "*")
    assert crontab.timezone.key == "Europe/Madrid"

    for day, status in (("01", "scheduled"), ("08", "finished")):
        clock(f"2027-03-{day}T08:00")
        tasks.start(campaign["id"])
        desk.work()
        assert desk.get(campaign)["status"] == status
    assert desk.received() == {person.email: 2}
    assert desk.counts(campaign) == {"sent": 2}


def test_after_an_outage_only_the_latest_occurrence_is_caught_up(desk, clock):
    [person] = desk.people(1)
    campaign = desk.launch(type="letter", schedule={"cron": "0 * * * *", "timezone": "UTC"})
    clock("2027-02-26T17:30")
    desk.work()
    assert Run.objects.get().occurrence == utc("2027-02-26T17:00")
    assert desk.received() == {person.email: 1}
    assert desk.get(campaign)["next_run_at"] == "2027-02-26T18:00:00Z"


@pytest.mark.parametrize(
    ("expires_at", "back_at", "sent"),
    [
        (None, "2027-03-02T08:59", 1),
        (None, "2027-03-02T09:01", 0),
        ("2027-03-01T10:00:00Z", "2027-03-01T10:01", 0),
        ("2027-03-05T00:00:00Z", "2027-03-04T00:00", 1),
    ],
)
def test_a_missed_time_is_caught_up_only_within_the_expiry(desk, clock, expires_at, back_at, sent):
    desk.people(1)
    schedule = {"at": "2027-03-01T09:00:00Z"}
    campaign = desk.launch(type="letter", schedule=schedule, expires_at=expires_at)
    clock(back_at)
    desk.work()
    shown = desk.get(campaign)
    assert (shown["status"], len(desk.received())) == ("finished", sent)
    missed = "The run of 2027-03-01 09:00 UTC expired unstarted."
    assert shown["status_detail"] == (None if sent else missed)


def test_no_run_starts_while_paused_or_after_a_cancel(desk, clock):
    paused, cancelled = desk.launch(schedule=MONDAYS), desk.launch(schedule=MONDAYS)
    desk.do(paused, "pause")
    desk.do(cancelled, "cancel")
    clock("2027-03-01T08:30")
    for campaign in (paused, cancelled):
        tasks.start(campaign["id"])
    assert not Run.objects.exists()
    assert PeriodicTask.objects.filter(enabled=True).count() == 1

    assert desk.do(paused, "resume")["status"] == "running"


def test_a_waiting_campaign_can_be_moved(desk, clock):
    campaign = desk.launch(schedule={"at": "2027-03-01T09:00:00Z"})
    desk.patch(campaign, schedule={"at": "2027-03-02T09:00:00Z"}, data={"text": "new"})
    assert PeriodicTask.objects.get(enabled=True).clocked.clocked_time == utc("2027-03-02T09:00")
    clock("2027-03-01T10:00")
    runs.start(campaign["id"])
    assert not Run.objects.exists()
    assert "type" in errors(desk.patch(campaign, type="alert"))

    assert desk.patch(campaign, schedule=None).json()["status"] == "running"
    assert Run.objects.get().data == {"text": "new"}


def test_a_run_that_the_catalog_no_longer_allows_pauses_the_campaign(desk, hub, clock):
    campaign = desk.launch(schedule=MONDAYS)
    hub.catalog(news=everywhere("security", channels=["push"]))
    clock("2027-03-01T08:00")
    tasks.start(campaign["id"])
    shown = desk.get(campaign)
    assert (shown["status"], Run.objects.count()) == ("paused", 0)
    assert "critical" in shown["status_detail"]


@pytest.mark.parametrize("cron", ["0 9 1 * mon", "0 9 L * *", "0 9 * * 1#2"])
def test_beat_looks_daily_where_celery_reads_days_differently(desk, clock, cron):
    desk.launch(schedule={"cron": cron, "timezone": "UTC"})
    crontab = PeriodicTask.objects.get().crontab
    assert (crontab.hour, crontab.day_of_month, crontab.day_of_week) == ("9", "*", "*")


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2027-03-27T12:00", ["2027-03-28T01:00", "2027-03-29T00:30"]),  # 02:30 is skipped
        ("2027-10-30T12:00", ["2027-10-31T00:30", "2027-11-01T01:30"]),  # 02:30 comes twice
    ],
)
def test_a_daily_cron_runs_once_on_the_day_that_clocks_change(start, expected):
    schedule = parse_schedule({"cron": "30 2 * * *", "timezone": "Europe/Madrid"})
    first = schedule.after(utc(start))
    assert [first, schedule.after(first)] == list(map(utc, expected))
    assert schedule.after(first + timedelta(minutes=40)) == utc(expected[1])
    assert schedule.latest(first, first + timedelta(minutes=70)) == first
