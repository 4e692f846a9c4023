import pytest

from notifyhub.delivery.operations import pauses
from notifyhub.producers.keys import create_key


@pytest.mark.parametrize(
    ("scope", "name"), [("type", "alert"), ("producer", "shop"), ("provider", "twilio")]
)
def test_what_is_paused_waits_and_goes_on_resume(hub, scope, name):
    notification = hub.post("alert", hub.user(), "sms")
    pauses.pause(scope, name, "staff:sam")
    for _ in range(3):
        hub.hurry()
        hub.drain()
    held = hub.delivery(notification)
    assert (held["status"], held["reason"], held["attempts"]) == ("scheduled", "paused", 0)
    assert [e["detail"] for e in held["events"]] == [f"An operator has paused the {scope} {name}."]

    assert pauses.resume(scope, name)
    hub.drain()
    assert hub.standing(notification) == [("sent", None)]
    assert not pauses.resume(scope, name)


def test_a_pause_stops_nothing_else(hub):
    create_key("billing")
    pauses.pause("producer", "billing", "staff:sam")
    pauses.pause("type", "offer", "staff:sam")
    pauses.pause("provider", "sendgrid", "staff:sam")
    assert hub.send("order", hub.user(), "sms")["status"] == "sent"


def test_a_paused_provider_hands_over_to_the_next(hub):
    hub.providers("twilio", "vonage")
    pauses.pause("provider", "twilio", "staff:sam")
    assert hub.send("order", hub.user(), "sms")["provider"] == "vonage"


def test_a_paused_message_still_expires(hub, time_machine):
    time_machine.move_to("2027-03-01T12:00:00+00:00")
    notification = hub.post("order", hub.user(), "sms", expires_at="2027-03-01T12:01:00+00:00")
    pauses.pause("type", "order", "staff:sam")
    hub.drain()
    time_machine.shift(61)
    hub.drain()
    assert hub.standing(notification) == [("skipped", "expired")]


def test_only_what_exists_can_be_paused(hub):
    with pytest.raises(ValueError, match="No type is named 'oder'"):
        pauses.pause("type", "oder", "staff:sam")
