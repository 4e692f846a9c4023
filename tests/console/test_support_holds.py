"""What support is told of a message that waits."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone
from playwright.sync_api import expect

from notifyhub.delivery.models import Chunk
from notifyhub.delivery.operations import pauses
from tests.campaigns.desk import Desk
from tests.console.test_notifications import page_of
from tests.console.test_support import person
from tests.support.hub import everywhere


def paused_for(hub, **length):
    until = timezone.now() + timedelta(**length)
    return hub.user(preferences={"paused_until": until.isoformat()})


def test_a_promo_to_someone_paused_for_a_week_says_that_it_will_expire_first(hub, console, capsys):
    user = paused_for(hub, days=7)
    delivery = hub.send("offer", user, "push")
    preview = {"type": "offer", "user_id": user["id"], "channels": ["push"]}

    timeline = console("Support", person(user)).locator("#timeline")
    call_command("trace", delivery["id"])
    (foreseen,) = hub.api("POST", "/notifications/preview", preview).json()["deliveries"]

    expect(timeline).to_contain_text("the user has paused notifications. It will expire first, at")
    expect(timeline).not_to_contain_text("until")
    assert (delivery["status"], delivery["reason"]) == ("scheduled", "paused")
    told = capsys.readouterr().out
    assert "It will expire first" in told
    assert "until" not in told
    assert "It will expire first." in foreseen["detail"]


def test_a_users_pause_that_ends_in_time_has_its_end(hub, staff):
    user = paused_for(hub, hours=2)
    hub.send("offer", user, "push")

    shown = staff.text(person(user))

    assert "Held until" in shown
    assert "UTC: the user has paused notifications." in shown
    assert "expire" not in shown


def test_a_send_time_past_the_expiry_says_so(hub, staff):
    hub.catalog(ride=everywhere("orders", expires_after="1h"))
    now = timezone.now()
    times = {"occurred_at": now.isoformat(), "send_at": (now + timedelta(hours=2)).isoformat()}
    notification = hub.post("ride", hub.user(), "sms", **times)

    shown = staff.text(page_of(notification))

    assert "It will expire first" in shown
    assert "until" not in shown


@pytest.mark.parametrize(
    ("scope", "name"), [("type", "order"), ("producer", "shop"), ("provider", "twilio")]
)
def test_an_operators_pause_is_named_and_given_no_end(hub, staff, scope, name):
    user = hub.user()
    pauses.pause(scope, name, "olga")
    notification = hub.post("order", user, "sms")
    hub.drain()

    for page in (person(user), page_of(notification)):
        assert f"Waiting: an operator has paused the {scope} {name}." in staff.text(page)
        assert "until" not in staff.text(page)
    held = hub.delivery(notification)
    assert (held["reason"], held["paused_by"]) == ("paused", f"{scope}:{name}")
    pauses.resume(scope, name)
    hub.drain()
    assert hub.delivery(notification)["paused_by"] is None
    assert f"It was held: an operator has paused the {scope} {name}." in staff.text(person(user))


def test_an_operators_pause_that_follows_the_users_is_logged_too(hub):
    user = paused_for(hub, hours=2)
    notification = hub.post("order", user, "sms")
    hub.drain()
    pauses.pause("type", "order", "olga")
    hub.user(user["id"], preferences={"paused_until": None})
    for _ in range(2):
        hub.drain()
        hub.hurry()

    assert [event["detail"] for event in hub.delivery(notification)["events"]] == [
        "The user has paused notifications.",
        "An operator has paused the type order.",
    ]


@pytest.mark.parametrize("released", [True, False])
def test_a_paused_campaign_is_named_until_it_is_resumed(hub, staff, released):
    desk = Desk(hub)
    desk.people(1)
    campaign = desk.launch()
    desk.release()
    if not released:
        Chunk.objects.update(state="waiting")
    desk.do(campaign, "pause")
    hub.drain()
    page = page_of(hub.api("GET", "/notifications").json()["results"][0])

    paused = staff.text(page)
    desk.do(campaign, "resume")

    assert "Waiting: the campaign is paused." in paused
    assert "until" not in paused
    waits = "for a worker" if released else "for its turn in the campaign"
    assert f"Waiting {waits}." in staff.text(page)


def test_a_step_that_goes_only_on_failure_is_promised_no_time(hub, staff):
    chain = everywhere("orders") | {"channels": ["push"], "fallback": [{"channel": "sms"}]}
    hub.catalog(ride=chain)
    user = hub.user()
    hub.send("ride", user)

    shown = staff.text(person(user))

    assert "goes only if all before it fails" in shown
    assert "until" not in shown


def test_a_failed_attempt_stands_out_from_one_that_was_accepted(hub, console):
    hub.sandbox.fail("apns", error="ServiceUnavailable")
    notification = hub.post("order", hub.user(), "push")
    hub.drain()
    hub.hurry()
    hub.drain()

    page = console("Support", page_of(notification))

    def colour(words):
        return page.get_by_text(words).first.evaluate("cell => getComputedStyle(cell).color")

    assert colour("apns could not take it") == "rgb(185, 28, 28)" != colour("apns accepted it")
