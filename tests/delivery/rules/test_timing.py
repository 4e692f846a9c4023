from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.delivery.models import Delivery
from tests.support.hub import everywhere

HELD = ("scheduled", "quiet_hours")


def quiet_now():
    now = timezone.now()
    return {
        "start": f"{now - timedelta(hours=1):%H:%M}",
        "end": f"{now + timedelta(hours=1):%H:%M}",
    }


def due(delivery):
    return datetime.fromisoformat(delivery["due_at"])


@pytest.mark.parametrize(
    ("zone", "start", "end", "now", "release"),
    [
        ("Europe/Madrid", "21:00", "07:00", "2027-01-10T22:59Z", "2027-01-11T06:00Z"),
        ("Europe/Madrid", "21:00", "07:00", "2027-01-10T23:01Z", "2027-01-11T06:00Z"),
        ("Europe/Madrid", "21:00", "07:00", "2027-01-11T06:00Z", None),
        ("America/New_York", "19:00", "23:00", "2027-07-01T23:30Z", "2027-07-02T03:00Z"),
        ("America/New_York", "22:00", "02:30", "2027-03-14T06:00Z", "2027-03-14T07:00Z"),
    ],
)
def test_quiet_hours_hold_until_they_end_in_the_users_zone(hub, zone, start, end, now, release):
    user = hub.user(timezone=zone, preferences={"quiet_hours": {"start": start, "end": end}})
    with time_machine.travel(datetime.fromisoformat(now), tick=False) as clock:
        notification = hub.post("offer", user, "email")
        hub.drain()
        if release:
            delivery = hub.delivery(notification)
            assert hub.standing(notification) == [HELD]
            assert (
                timedelta()
                <= due(delivery) - datetime.fromisoformat(release)
                < timedelta(minutes=1)
            )
            clock.move_to(due(delivery))
            hub.drain()
    assert (hub.standing(notification), len(hub.sandbox.messages())) == ([("sent", None)], 1)


def test_transactional_goes_without_sound_and_its_sms_waits(hub):
    hub.catalog({"defaults": {"android_quiet_channel": "hush", "quiet_hours": quiet_now()}})
    devices = [{"platform": "apns", "token": "aa"}, {"platform": "fcm", "token": "t"}]
    notification = hub.post("order", hub.user(devices=devices))

    hub.drain()

    assert hub.standing(notification) == [("sent", None)] * 3 + [HELD]
    [apns], [fcm] = hub.sandbox.messages("apns"), hub.sandbox.messages("fcm")
    assert apns.payload["aps"]["interruption-level"] == "passive"
    assert fcm.payload["message"]["android"]["notification"]["channel_id"] == "hush"


def test_the_type_and_the_users_own_setting_win_over_the_defaults(hub):
    hub.catalog(
        {"defaults": {"quiet_hours": quiet_now()}},
        ride=everywhere("orders", quiet_hours="send"),
        like=everywhere("orders", quiet_hours="hold"),
    )
    never_quiet = hub.user(preferences={"quiet_hours": {"start": "00:00", "end": "00:00"}})
    posted = [
        hub.post("ride", hub.user()),
        hub.post("like", hub.user()),
        hub.post("like", never_quiet),
    ]

    hub.drain()

    assert [set(hub.standing(n)) for n in posted] == [{("sent", None)}, {HELD}, {("sent", None)}]


def test_held_messages_are_spread_on_release(hub):
    for _ in range(10):
        hub.post("offer", hub.user(preferences={"quiet_hours": quiet_now()}), "push")
    hub.drain()
    assert len({at.second // 10 for at in Delivery.objects.values_list("due_at", flat=True)}) >= 5


def test_a_pause_holds_and_ending_it_early_releases(hub):
    until = timezone.now() + timedelta(days=3)
    user = hub.user("a", preferences={"paused_until": until.isoformat()})
    notification = hub.post("order", user, "sms")
    hub.drain()
    assert hub.standing(notification) == [("scheduled", "paused")]
    assert due(hub.delivery(notification)) >= until

    hub.api("PATCH", "/users/a/preferences", {"paused_until": None})
    hub.drain()

    assert hub.standing(notification) == [("sent", None)]


def test_a_held_message_expires_on_time_and_a_cancelled_one_never_goes(hub):
    user = hub.user(preferences={"quiet_hours": quiet_now()})
    soon = timezone.now() + timedelta(minutes=5)
    expiring = hub.post("offer", user, "email", expires_at=soon.isoformat())
    cancelled = hub.post("offer", user, "email")
    hub.drain()

    answer = hub.api("POST", f"/notifications/{cancelled['id']}/cancel").json()
    with time_machine.travel(soon) as clock:
        hub.drain()
        assert hub.standing(expiring) == [("skipped", "expired")]
        clock.shift(timedelta(hours=2))
        hub.drain()

    assert answer["deliveries"][0]["reason"] == "cancelled"
    assert hub.sandbox.requests() == []


def test_send_at_waits_up_to_a_year_and_the_default_expiry_counts_from_then(hub):
    send_at = (timezone.now() + timedelta(days=365)).astimezone(UTC)
    hub.catalog(forever=everywhere("security", expires_after="never"))
    posted = [
        hub.post(type, hub.user(), "email", send_at=send_at.isoformat())
        for type in ("offer", "order", "forever")
    ]
    hub.drain()
    assert [hub.standing(n) for n in posted] == [[("scheduled", "send_at")]] * 3

    with time_machine.travel(send_at):
        hub.drain()

    assert len(hub.sandbox.messages()) == 3
    expiries = list(Delivery.objects.order_by("id").values_list("expires_at", flat=True))
    assert expiries == [send_at + timedelta(hours=24), None, None]


def test_cancelling_by_filter_needs_a_condition_and_leaves_the_rest(hub):
    user = hub.user()
    order, alert = hub.post("order", user), hub.post("alert", user, "sms")

    assert hub.api("POST", "/notifications/cancel", {"filter": {}}).status_code == 400
    hub.api("POST", "/notifications/cancel", {"filter": {"type": "order", "channel": "sms"}})
    hub.drain()

    assert [status for status, _ in hub.standing(order)] == ["sent", "sent", "skipped"]
    assert hub.standing(alert) == [("sent", None)]
