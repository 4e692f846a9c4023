"""One person's export and erasure leave alone what is someone else's."""

from datetime import timedelta

import pytest
from django.utils import timezone

from preferences.models import Suppression
from tests.campaigns.desk import Desk
from tests.privacy.conftest import erase

FRIEND = "friend@example.com"


def block(hub, address):
    entry = {"channel": "email", "address": address, "reason": "by letter", "scope": "marketing"}
    assert hub.api("POST", "/suppressions", entry).status_code == 201


@pytest.mark.parametrize("is_user", [True, False])
def test_the_export_tells_nothing_of_a_friend_who_was_sent_a_gift(hub, person, is_user):
    if is_user:
        hub.send("order", hub.user(email=FRIEND), "email")
    hub.send("order", person, "email", to={"email": FRIEND})
    block(hub, FRIEND)
    assert "by letter" not in hub.api("GET", f"/users/{person['id']}/export").text


def test_a_guest_who_was_sent_a_gift_keeps_their_own_messages(hub, person):
    hub.send("order", person, "email", to={"email": FRIEND})
    theirs = hub.post("order", None, "email", to={"email": FRIEND})
    erase(hub, person)
    hub.drain()
    assert hub.delivery(theirs)["status"] == "sent"
    assert hub.api("GET", f"/notifications/{theirs['id']}").json()["data"] == {"text": "hi"}


def test_an_address_that_others_are_written_at_is_not_called_erased(hub, person):
    friend = hub.user(email=FRIEND)
    hub.send("order", friend, "email")
    hub.send("order", person, "email", to={"email": FRIEND})
    hub.user(friend["id"], email="moved@example.com")
    block(hub, FRIEND)
    erase(hub, person)
    entry = Suppression.objects.get()
    assert (entry.shown_address, entry.reason) == (FRIEND, "by letter")


@pytest.mark.parametrize(
    ("user_id", "token"), [("20", "a" * 64), ("support", "a" * 64), ("quokka-id", "off")]
)
def test_a_campaign_keeps_words_that_equal_an_id_or_a_token_by_chance(hub, user_id, token):
    user = hub.user(user_id, devices=[{"platform": "fcm", "token": token}])
    desk, data = Desk(hub), {"text": "For each new customer 20% off. Ask customer support."}
    campaign = desk.launch(data=data, schedule={"at": timezone.now() + timedelta(days=1)})
    erase(hub, user)
    after = desk.get(campaign)
    assert (after["status"], after["data"]) == ("scheduled", data)
