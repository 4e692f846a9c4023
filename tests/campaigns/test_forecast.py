from datetime import time, timedelta

import pytest
from django.utils import timezone

from notifyhub.campaigns import forecast
from notifyhub.delivery.models import CapUse, Delivery, Notification
from preferences.models import Device
from tests.campaigns.desk import errors, quiet_now


def test_it_counts_users_as_the_run_then_treats_them_and_stores_nothing(desk, hub, monkeypatch):
    monkeypatch.setattr(forecast, "BATCH", 2)
    hub.catalog({"caps": [{"kind": "marketing", "channel": "push", "limit": 1, "per": "24h"}]})
    plain, capped, deviceless, _ = desk.people(4)
    desk.people(2, **quiet_now())
    desk.people(3, unsubscribed=True)
    Device.objects.create(recipient=plain, platform="apns", token="f" * 64)
    deviceless.devices.all().delete()
    hub.send("news", {"id": capped.external_id})
    campaign = desk.draft(rate="3/s")

    assert desk.do(campaign, "forecast") == {
        "audience": 9,
        "duration": "3s",
        "estimated": False,
        "expires_first": False,
        "channels": {
            "push": {
                "send": 2,
                "held": {"quiet_hours": 2},
                "skipped": {"opted_out": 3, "no_address": 1, "frequency_cap": 1},
            }
        },
    }
    assert [model.objects.count() for model in (Notification, Delivery, CapUse)] == [1, 1, 1]
    desk.patch(campaign, rate=None)
    desk.do(campaign, "launch")
    desk.work()
    assert desk.counts(campaign) == {"sent": 3, "scheduled": 2, "skipped": 5}


def test_it_judges_each_user_at_the_time_when_their_message_is_due(desk):
    night = {"quiet_start": time(22), "quiet_end": time(8)}
    desk.people(1, timezone="Asia/Tokyo", **night)
    desk.people(2, timezone="America/New_York", **night)
    day = (timezone.now() + timedelta(days=3)).date()

    def push(schedule):
        return desk.do(desk.draft(schedule=schedule), "forecast")["channels"]["push"]

    assert push({"at": f"{day}T05:00:00Z"})["held"] == {"quiet_hours": 2}
    assert push({"local_time": f"{day}T05:00"})["held"] == {"quiet_hours": 3}
    assert push({"local_time": f"{day}T09:00"})["send"] == 3


def test_a_large_audience_is_sampled_and_marked(desk, monkeypatch):
    monkeypatch.setattr(forecast, "EXACT_UP_TO", 1000)
    monkeypatch.setattr(forecast, "SAMPLE", 600)
    desk.people(1500)
    desk.people(500, unsubscribed=True)
    result = desk.do(desk.draft(), "forecast")
    push = result["channels"]["push"]
    assert (result["audience"], result["estimated"]) == (2000, True)
    assert push["send"] + push["skipped"]["opted_out"] == 2000
    assert push["send"] == pytest.approx(1500, abs=150)


def test_the_tightest_limit_gives_the_duration(desk, hub, settings):
    desk.people(6, attributes={"region": "eu"})
    desk.people(6)
    campaign = desk.draft(type="letter", rate="6/s")
    durations = [desk.do(campaign, "forecast")["duration"]]
    settings.BULK_RATE = 4
    durations.append(desk.do(campaign, "forecast")["duration"])
    settings.REGION_RATES = {"eu": 1}
    durations.append(desk.do(campaign, "forecast")["duration"])
    hub.providers("sendgrid", sendgrid={"rate": "1/s"})
    durations.append(desk.do(campaign, "forecast")["duration"])
    assert durations == ["2s", "3s", "6s", "12s"]


def test_it_warns_when_messages_would_expire_before_their_turn(desk):
    desk.people(3)
    assert desk.do(desk.draft(rate="2/d"), "forecast")["expires_first"]


def test_an_empty_audience_has_a_forecast(desk):
    result = desk.do(desk.draft(), "forecast")
    assert (result["audience"], result["duration"]) == (0, "0s")
    assert result["channels"] == {"push": {"send": 0, "held": {}, "skipped": {}}}


def test_a_test_send_goes_to_the_chosen_users_only_and_under_the_rules(desk, hub):
    [tester], [refuser] = desk.people(1, locale="es"), desk.people(1, unsubscribed=True)
    desk.people(2)
    campaign = desk.draft(type="letter", data_by_locale={"es": {"text": "hola"}})
    ids = [tester.external_id, refuser.external_id]
    assert "user_ids.2" in errors(desk.ask(campaign, "test", {"user_ids": [*ids, "nobody"]}))

    sent = desk.do(campaign, "test", {"user_ids": ids})["notifications"]
    hub.drain()

    assert [(m.to, m.subject) for m in hub.sandbox.messages()] == [(tester.email, "About hola")]
    assert hub.standing(sent[1]) == [("skipped", "opted_out")]
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("draft", {})


def test_a_rate_too_slow_to_finish_gives_the_longest_duration(desk):
    desk.people(2)
    assert desk.do(desk.draft(rate="0.000001/d"), "forecast")["duration"] == "3650d"


def test_data_that_leaves_the_message_blank_is_refused(desk):
    response = desk.ask(desk.draft(data={}), "launch")
    assert response.json()["errors"] == {"data": ["The push body is empty with this data."]}
