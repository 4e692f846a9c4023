from django.db import connection
from django.test.utils import CaptureQueriesContext

from notifyhub.privacy.export import export_user
from preferences.models import Recipient
from tests.campaigns.desk import Desk
from tests.privacy.conftest import (
    EMAIL,
    FORMER_EMAIL,
    IN_EACH_STORE,
    TOKEN,
    leave_in_flight,
    move_to,
)


@IN_EACH_STORE
def test_the_export_has_all_that_is_held_and_nothing_of_anyone_else(hub, person, history, store):
    hub.send("order", hub.user(name="Someone Else"), data={"text": "someone else"})
    move_to(store, hub)
    response = hub.api("GET", f"/users/{person['id']}/export")
    export = response.json()

    assert export["user"].items() >= {"id": "quokka-id", "email": EMAIL}.items()
    assert export["user"]["attributes"] == {"pet": "quokka attribute"}
    assert [device["token"] for device in export["devices"]] == [TOKEN]
    assert export["preferences"]["categories"] == {"offers": {"email": False, "sms": True}}
    assert [entry["setting"] for entry in export["consent_log"]] == [
        "categories.offers.email",
        "categories.offers.sms",
        "suppression.email.all",
    ]
    assert [entry["address"] for entry in export["suppressions"]] == [FORMER_EMAIL]
    assert [digest["count"] for digest in export["digests"]] == [1]
    assert export["lists"] == ["regulars"]
    assert [(at["kind"], at["lat"]) for at in export["locations"]] == [("home", 40.4)]

    refused, order, offer, _, code, _, waiting = export["notifications"]
    assert FORMER_EMAIL in refused["deliveries"][0]["events"][-1]["detail"]
    assert order["attachments"] == [{"filename": "quokka.txt", "content_type": "text/plain"}]
    assert [delivery["channel"] for delivery in order["deliveries"]] == ["push", "email", "sms"]
    assert offer["deliveries"][0]["content"]["subject"] == "About quokka data"
    assert offer["deliveries"][0]["content_rendered_again"]
    assert code["data"] == {"text": "[hidden]"}
    assert code["deliveries"][0]["content"]["body"] == "Text: [hidden]"
    assert waiting["deliveries"][0]["status"] == "scheduled"
    assert "quokka secret" not in response.text
    assert "someone else" not in response.text.lower()


def test_it_has_campaigns_that_were_sent_are_in_flight_and_wait(hub, person, monkeypatch):
    desk = Desk(hub)
    desk.launch(type="letter", data={"text": "spring"})
    desk.work()
    leave_in_flight(desk, monkeypatch, type="letter")
    desk.launch(type="letter")
    desk.release()

    notifications = hub.api("GET", f"/users/{person['id']}/export").json()["notifications"]
    deliveries = [delivery for each in notifications for delivery in each["deliveries"]]
    assert [(d["status"], d["address"]) for d in deliveries] == [
        (status, EMAIL) for status in ("sent", "sending", "queued")
    ]
    assert deliveries[0]["content"]["subject"] == "About spring"
    assert [event["status"] for event in deliveries[0]["events"]] == ["sent"]


def test_more_history_with_kept_content_costs_no_more_queries(hub, person):
    counts = []
    for _ in range(3):
        hub.send("order", person)
        with CaptureQueriesContext(connection) as queries:
            export_user(Recipient.objects.get())
        counts.append(len(queries))
    assert counts[0] == counts[-1]
