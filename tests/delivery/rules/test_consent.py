from datetime import timedelta

import time_machine
from django.utils import timezone

from tests.support.hub import everywhere
from tests.support.races import at_once

SENT, OPTED_OUT, SUPPRESSED = ("sent", None), ("skipped", "opted_out"), ("skipped", "suppressed")


def outcome(hub, type, user=None, channel=None, **fields):
    notification = hub.post(type, user, channel, **fields)
    hub.drain()
    return hub.standing(notification)


def choose(hub, user, category, **channels):
    return hub.api(
        "PATCH", f"/users/{user['id']}/preferences", {"categories": {category: channels}}
    )


def test_opt_outs_made_in_parallel_after_queueing_both_hold(hub):
    user = hub.user()
    notification = hub.post("order", user)

    at_once(
        lambda: choose(hub, user, "orders", email=False),
        lambda: choose(hub, user, "orders", push=False),
    )
    hub.drain()

    assert hub.standing(notification) == [OPTED_OUT, OPTED_OUT, SENT]
    assert [message.channel for message in hub.sandbox.messages()] == ["sms"]


def test_an_opt_out_stops_a_retry(hub):
    user = hub.user()
    hub.sandbox.fail("sendgrid", status=503)
    with time_machine.travel(timezone.now(), tick=False):
        notification = hub.post("order", user, "email")
        hub.drain()
    choose(hub, user, "orders", email=False)

    hub.hurry()
    hub.drain()

    assert hub.standing(notification) == [OPTED_OUT]


def test_an_opt_in_channel_is_off_until_the_person_says_yes(hub):
    user = hub.user()
    assert outcome(hub, "offer", user) == [SENT, SENT, OPTED_OUT]
    assert outcome(hub, "offer", channel="sms", to={"phone": user["phone"]}) == [OPTED_OUT]
    choose(hub, user, "offers", sms=True)
    assert outcome(hub, "offer", user, "sms") == [SENT]


def test_nothing_holds_back_a_critical_message(hub):
    now = timezone.now()
    start, end = (f"{now + timedelta(hours=hours):%H:%M}" for hours in (-1, 1))
    preferences = {
        "categories": {"security": {"push": False, "email": False, "sms": False}},
        "unsubscribed": True,
        "paused_until": (now + timedelta(days=1)).isoformat(),
        "quiet_hours": {"start": start, "end": end},
    }
    assert outcome(hub, "alert", hub.user(preferences=preferences)) == [SENT] * 3
    assert "passive" not in hub.sandbox.messages("apns")[0].raw


def test_unsubscribing_from_all_marketing_spares_the_rest(hub):
    user = hub.user(preferences={"unsubscribed": True})
    assert (outcome(hub, "offer", user), outcome(hub, "order", user)) == (
        [OPTED_OUT] * 3,
        [SENT] * 3,
    )


def test_a_suppression_matches_in_any_case_and_keeps_to_its_scope(hub):
    user = hub.user(email="A@example.com")
    entry = {"channel": "email", "address": "a@example.com"}

    def outcomes():
        return [outcome(hub, type, user, "email")[0] for type in ("offer", "order", "alert")]

    hub.api("POST", "/suppressions", entry | {"scope": "marketing"})
    assert outcomes() == [SUPPRESSED, SENT, SENT]
    hub.api("POST", "/suppressions", entry | {"scope": "all"})
    assert outcomes() == [SUPPRESSED] * 3
    assert outcome(hub, "alert", channel="email", to={"email": "a@EXAMPLE.com"}) == [SUPPRESSED]


def test_unverified_email_gets_only_the_types_that_allow_it(hub):
    hub.catalog(verify=everywhere("security", allow_unverified=True))
    user = hub.user(email_verified=False)

    assert outcome(hub, "alert", user) == [SENT, ("skipped", "unverified"), SENT]
    assert outcome(hub, "verify", user, "email") == [SENT]


def test_stop_by_reply_suppresses_until_start(hub):
    user = hub.user()
    assert hub.hook(hub.sandbox.reply("twilio", user["phone"], " Stop ")).status_code == 200
    assert outcome(hub, "alert", user, "sms") == [SUPPRESSED]

    hub.hook(hub.sandbox.reply("twilio", user["phone"], "start"))
    assert outcome(hub, "order", user, "sms") == [SENT]


def test_twilios_stop_error_is_not_retried_or_failed_over_and_start_lifts_it(hub):
    hub.providers("twilio", "vonage")
    hub.sandbox.fail("twilio", error="21610")
    user = hub.user()

    assert outcome(hub, "order", user, "sms") == [("failed", "opted_out")]
    assert outcome(hub, "order", user, "sms") == [SUPPRESSED]
    assert len(hub.sandbox.requests()) == 1
    hub.hook(hub.sandbox.reply("twilio", user["phone"], "START"))
    assert outcome(hub, "order", user, "sms") == [SENT]


def test_a_stop_spares_a_sender_reserved_for_critical_messages_unless_sent_to_it(hub):
    hub.providers("twilio", "vonage", vonage={"kinds": ["critical"]})
    user = hub.user()

    hub.hook(hub.sandbox.reply("twilio", user["phone"], "STOP"))
    assert outcome(hub, "order", user, "sms") == [SUPPRESSED]
    assert hub.send("alert", user, "sms")["provider"] == "vonage"

    hub.hook(hub.sandbox.reply("vonage", user["phone"], "STOP"))
    assert outcome(hub, "alert", user, "sms") == [SUPPRESSED]


def test_an_opt_out_also_stops_a_message_addressed_with_to(hub):
    choose(hub, hub.user(email="Ana@example.com"), "offers", email=False)
    to = {"email": "ana@EXAMPLE.com"}
    assert [outcome(hub, type, None, "email", to=to) for type in ("offer", "order")] == [
        [OPTED_OUT],
        [SENT],
    ]
