"""Erasure and export of what is held under a person's addresses, past and present."""

from datetime import timedelta

import pytest
from django.utils import timezone

from preferences.models import Recipient, Suppression
from tests.privacy.conftest import EMAIL, FORMER_EMAIL, PHONE, TOKEN, erase, traces

DATA = {"text": "quokka data"}
DEVICES = [{"platform": "apns", "token": TOKEN}]


def move(hub, user, email):
    assert hub.api("PUT", f"/users/{user['id']}", {"email": email}).status_code == 200


def choose(hub, user, **preferences):
    assert hub.api("PATCH", f"/users/{user['id']}/preferences", preferences).status_code == 200


def test_a_message_to_a_former_address_goes_though_the_user_was_never_written_to(hub, person):
    move(hub, person, FORMER_EMAIL)
    move(hub, person, EMAIL)
    hub.send("order", None, "email", data=DATA, to={"email": FORMER_EMAIL.upper()})
    waiting = hub.post("order", None, "email", data=DATA, to={"email": FORMER_EMAIL})
    erase(hub, person)
    assert traces() == set()
    assert hub.standing(waiting) == [("skipped", "cancelled")]


def test_an_address_from_before_they_were_recorded_is_known_by_its_messages(hub, person):
    move(hub, person, FORMER_EMAIL)
    hub.send("order", person, "email")
    Recipient.objects.update(email=EMAIL)
    hub.send("order", None, "email", data=DATA, to={"email": FORMER_EMAIL})
    erase(hub, person)
    assert traces() == set()


def test_a_domain_is_found_in_its_ascii_spelling_too(hub):
    user = hub.user(email="quokka@müller.example")
    hub.post("order", None, "email", to={"email": "quokka@xn--mller-kva.example"})
    erase(hub, user)
    assert traces() == set()


def test_a_former_address_that_is_now_another_users_is_left_to_them(hub, person):
    move(hub, person, "desk@example.com")
    hub.send("order", person, "email")
    choose(hub, person, unsubscribed=True, categories={"orders": {"email": False}})
    move(hub, person, EMAIL)
    successor = hub.user(email="desk@example.com")
    complaint = {"channel": "email", "address": "desk@example.com", "reason": "by letter"}
    hub.api("POST", "/suppressions", complaint)
    waiting = hub.post("order", None, "email", to={"email": "desk@example.com"})
    assert hub.api("GET", f"/users/{person['id']}/export").json()["suppressions"] == []

    erase(hub, person)
    assert Suppression.objects.get(reason="by letter").address == "desk@example.com"
    hub.api("DELETE", "/suppressions?address=desk@example.com&reason=by+letter")
    assert hub.send("offer", successor, "email")["status"] == "sent"
    assert hub.delivery(waiting)["status"] == "sent"


def test_an_earlier_owner_of_the_address_keeps_their_messages_without_it(hub, person):
    earlier = hub.user(email=EMAIL)
    sent = hub.post("order", earlier, "email")
    hub.drain()
    later = hub.post("order", earlier, "email", send_at=timezone.now() + timedelta(days=1))
    move(hub, earlier, "moved@example.com")
    erase(hub, person)
    assert traces() == set()
    assert hub.api("GET", f"/notifications/{sent['id']}").json()["data"] == {"text": "hi"}
    hub.hurry()
    hub.drain()
    assert hub.delivery(later)["address"] == "moved@example.com"
    assert hub.delivery(later)["status"] == "sent"


def test_a_desk_that_many_users_messages_go_to_is_not_theirs(hub, person):
    desk = {"to": {"email": "support@example.com"}}
    hub.post("order", person, "email", **desk)
    others = [hub.post("order", user, "email", **desk) for user in (hub.user(), None)]
    erase(hub, person)
    hub.drain()
    assert [hub.delivery(each)["status"] for each in others] == ["sent", "sent"]


@pytest.mark.parametrize("channel", ["sms", "email", "push"])
def test_every_opt_out_holds_by_address_and_only_for_what_was_turned_off(hub, person, channel):
    choose(hub, person, categories={"orders": {channel: False}})
    erase(hub, person)
    other = "email" if channel == "sms" else "sms"
    to = {"email": EMAIL.upper(), "phone": PHONE}
    if channel != "push":
        assert hub.send("order", None, channel, to=to)["reason"] == "opted_out"
        keen = hub.user(preferences={"categories": {"orders": {channel: True}}})
        assert hub.send("order", keen, channel, to=to)["reason"] == "opted_out"
    assert hub.send("order", None, other, to=to)["status"] == "sent"

    again = hub.user(**to, devices=DEVICES)
    assert hub.send("order", again, channel)["reason"] == "opted_out"
    assert again["preferences"]["categories"]["orders"][channel] is False
    export = hub.api("GET", f"/users/{again['id']}/export").json()
    assert export["address_opt_outs"] == [{"channel": channel, "category": "orders"}]
    assert hub.send("alert", again, channel)["status"] == "sent"

    choose(hub, again, categories={"orders": {channel: True}})
    assert hub.send("order", again, channel)["status"] == "sent"
    if channel != "push":
        assert hub.send("order", None, channel, to=to)["status"] == "sent"


def test_unsubscribing_holds_at_a_former_address_and_on_the_device(hub, person):
    move(hub, person, FORMER_EMAIL)
    choose(hub, person, unsubscribed=True)
    move(hub, person, EMAIL)
    erase(hub, person)
    assert hub.send("offer", None, "email", to={"email": FORMER_EMAIL})["status"] == "skipped"
    again = hub.user(devices=DEVICES)
    assert hub.send("offer", again, "push")["reason"] == "opted_out"
    assert hub.send("order", again, "push")["status"] == "sent"


def test_the_export_leaves_out_what_was_sent_with_to_and_says_so(hub, person):
    hub.send("order", None, "email", data={"text": "for whoever reads it"}, to={"email": EMAIL})
    move(hub, person, "new@example.com")
    response = hub.api("GET", f"/users/{person['id']}/export")
    assert "for whoever reads it" not in response.text
    assert "without their user id are not included" in response.text
    assert response.json()["former_addresses"] == [EMAIL.lower()]
