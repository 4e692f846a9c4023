import json
from datetime import timedelta

import pytest
import time_machine
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.delivery.models import Delivery
from notifyhub.inbox import tasks, writing
from notifyhub.inbox.models import Inbox, Message
from tests.support.hub import everywhere


def say(hub, user, *texts, type="note"):
    notifications = [hub.post(type, user, data={"text": text}) for text in texts]
    hub.drain()
    return notifications


def test_a_message_is_stored_listed_and_traced_with_no_providers_file(hub, settings):
    settings.PROVIDERS_FILE = ""
    content = {
        "title": "Hi {{ user.name }}",
        "body": "{{ data.text }}",
        "link": "app://orders/{{ data.id }}",
        "image": "https://example.com/a.png",
        "data": {"order": "{{ data.id }}"},
    }
    hub.catalog(
        rich=everywhere("orders", channels=["in_app"]) | {"templates": {"en": {"in_app": content}}}
    )
    user = hub.user(name="O'Brien & <Co>")

    delivery = hub.send("rich", user, data={"text": "漢 <b>", "id": 7})

    inbox = hub.inbox(user)
    (message,) = inbox["results"]
    assert (delivery["status"], delivery["provider"], delivery["attempts"]) == ("sent", "inbox", 1)
    assert [event["result"] for event in delivery["events"]] == ["accepted"]
    assert (message["id"], message["type"], message["read"]) == (delivery["id"], "rich", False)
    assert {name: message[name] for name in content} == {
        "title": "Hi O'Brien & <Co>",
        "body": "漢 <b>",
        "link": "app://orders/7",
        "image": "https://example.com/a.png",
        "data": {"order": "7"},
    }
    assert (inbox["unread_count"], inbox["seq"], inbox["next"]) == (1, 1, None)


def test_messages_are_read_unread_and_archived(hub):
    user = hub.user()
    first, *_ = say(hub, user, "a", "b", "c")
    token, id = hub.token(user)["token"], hub.delivery(first)["id"]

    def post(path):
        return hub.api("POST", f"/me/inbox/{path}", key=token).json()

    read = post(f"{id}/read")
    assert (read["read"], read["unread_count"]) == (True, 2)
    assert post(f"{id}/read") == read
    assert hub.standing(first) == [("delivered", None)]
    assert (hub.bodies(user, unread="true"), hub.bodies(user, unread="false")) == (
        ["c", "b"],
        ["a"],
    )
    assert post(f"{id}/unread")["unread_count"] == 3
    assert post(f"{id}/archive")["unread_count"] == 2
    assert (hub.bodies(user), hub.bodies(user, archived="true")) == (["c", "b"], ["a"])
    assert post("read") == {"unread_count": 0}
    assert set(Delivery.objects.values_list("status", flat=True)) == {"delivered"}


def test_the_list_is_paged_newest_first_and_refuses_bad_parameters(hub):
    user = hub.user()
    say(hub, user, "a", "b", "c")
    token = hub.token(user)["token"]

    page = hub.inbox(user, limit=2)
    rest = hub.api("GET", page["next"].partition("/api/v1")[2], key=token).json()

    assert [message["body"] for message in page["results"] + rest["results"]] == ["c", "b", "a"]
    for query in ("unread=perhaps", "cursor=cD14", "unred=true"):
        assert hub.api("GET", f"/me/inbox?{query}", key=token).status_code == 400


def test_a_token_opens_one_users_inbox_for_one_app(hub):
    user, other = hub.user(), hub.user()
    say(hub, user, "for all")
    (ride,) = say(hub, user, "for riders", type="ride")
    path = f"/me/inbox/{hub.delivery(ride)['id']}/read"

    assert hub.bodies(user, "rider") == hub.bodies(user) == ["for riders", "for all"]
    assert (hub.bodies(user, "driver"), hub.bodies(other)) == (["for all"], [])
    for token in (hub.token(user, "driver"), hub.token(other)):
        assert hub.api("POST", path, key=token["token"]).status_code == 404
        hub.api("POST", "/me/inbox/read", key=token["token"])
    assert hub.inbox(user, "rider")["unread_count"] == 1
    assert hub.api("GET", "/me/inbox").status_code == 401  # a producer's key


def test_only_the_users_own_routes_are_open_to_other_origins(hub):
    headers = {"Origin": "https://app.example.com", "Access-Control-Request-Method": "GET"}
    asked = hub.client.options("/api/v1/me/inbox", headers=headers)

    assert (asked.status_code, asked["Access-Control-Allow-Origin"]) == (200, "*")
    assert "Access-Control-Allow-Origin" not in hub.api("GET", "/notifications", **headers)


def test_it_passes_the_same_rules_but_never_waits_for_quiet_hours(hub):
    hub.catalog({"caps": [{"type": "deal", "channel": "in_app", "limit": 1, "per": "1h"}]})
    now = timezone.now()
    night = {
        "start": f"{now - timedelta(hours=1):%H:%M}",
        "end": f"{now + timedelta(hours=1):%H:%M}",
    }
    user = hub.user(preferences={"categories": {"orders": {"in_app": False}}, "quiet_hours": night})

    reasons = [hub.send(type, user)["reason"] for type in ("note", "deal", "deal")]

    assert reasons == ["opted_out", None, "frequency_cap"]
    assert hub.send("deal", user, to={"email": "new@example.com"})["reason"] == "no_address"
    assert len(hub.bodies(user)) == 1


def test_a_repeated_attempt_stores_one_message(hub, monkeypatch):
    user, store, failures = hub.user(), writing.store, [OperationalError()]

    def store_then_fail(messages):
        store(messages)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(writing, "store", store_then_fail)
    (notification,) = say(hub, user, "once")
    Delivery.objects.update(status="queued")
    hub.drain()

    assert (hub.bodies(user), failures) == (["once"], [])
    assert hub.standing(notification) == [("sent", None)]


def test_a_message_leaves_at_an_expiry_that_was_asked_for_but_not_at_the_default(hub):
    user = hub.user()
    say(hub, user, "ride", type="ride")
    say(hub, user, "deal", type="deal")
    hub.send("deal", user, expires_at=(timezone.now() + timedelta(hours=1)).isoformat())

    with time_machine.travel(timezone.now() + timedelta(days=2)):
        assert (hub.bodies(user), hub.inbox(user)["unread_count"]) == (["deal"], 1)
        tasks.tidy_inboxes()
    assert Message.objects.count() == 1


def test_a_batch_takes_as_many_queries_as_one_message(hub):
    def queries(count):
        for _ in range(count):
            hub.post("note", hub.user())
        with CaptureQueriesContext(connection) as captured:
            hub.drain()
        return len([query for query in captured if "catalog_revision" not in query["sql"]])

    queries(1)
    assert queries(10) == queries(1)


@pytest.fixture
def told_a_secret(hub):
    hub.catalog(code=everywhere("security", channels=["in_app"], sensitive=["text"]))
    user = hub.user()
    say(hub, user, "plain")
    say(hub, user, "q482913q", type="code")
    return user


def test_the_export_has_the_inbox_but_only_its_reader_sees_a_secret(hub, told_a_secret):
    export = hub.api("GET", f"/users/{told_a_secret['id']}/export").json()

    assert hub.bodies(told_a_secret) == ["q482913q", "plain"]
    assert [message["body"] for message in export["inbox"]] == ["plain", None]
    assert "q482913q" not in json.dumps(export)


def test_erasure_deletes_the_inbox(hub, told_a_secret):
    other = hub.user()
    say(hub, other, "kept")

    hub.api("DELETE", f"/users/{told_a_secret['id']}")

    assert (Message.objects.count(), Inbox.objects.count(), hub.bodies(other)) == (1, 1, ["kept"])
