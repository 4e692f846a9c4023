"""A cancelled message leaves the inbox."""

from datetime import timedelta

from django.utils import timezone

from notifyhub.campaigns import skip_unsent
from tests.campaigns.desk import Desk
from tests.inbox.test_inbox import say


def test_a_cancel_withdraws_that_message_and_says_so_in_its_trace(hub):
    user = hub.user()
    _, wrong = say(hub, user, "right", "wrong")

    for _ in range(2):
        hub.api("POST", f"/notifications/{wrong['id']}/cancel")

    assert (hub.bodies(user), hub.inbox(user)["unread_count"]) == (["right"], 1)
    notes = [event["detail"] for event in hub.delivery(wrong)["events"] if event["detail"]]
    assert notes == ["Withdrawn from the inbox by producer:shop."]


def test_a_filter_with_no_start_withdraws_what_expires_and_keeps_the_history(hub):
    user = hub.user()
    say(hub, user, "last week")
    since = timezone.now().isoformat()
    say(hub, user, "today")
    say(hub, user, "offer", type="ride")

    hub.api("POST", "/notifications/cancel", {"filter": {"producer": "shop"}})
    assert hub.bodies(user) == ["today", "last week"]

    hub.api("POST", "/notifications/cancel", {"filter": {"type": "note", "since": since}})
    assert hub.bodies(user) == ["last week"]


def test_a_cancelled_campaign_takes_back_its_run_under_way(hub, monkeypatch):
    monkeypatch.setattr(skip_unsent, "INBOX_BATCHES", 1)
    desk, users = Desk(hub), [hub.user() for _ in range(7)]
    hub.user(preferences={"paused_until": (timezone.now() + timedelta(hours=1)).isoformat()})
    say(hub, users[0], "other")
    campaign = desk.launch(type="deal")
    desk.work()
    assert hub.bodies(users[0]) == ["hi", "other"]

    desk.do(campaign, "cancel")
    desk.work()

    assert [body for user in users for body in hub.bodies(user)] == ["other"]
