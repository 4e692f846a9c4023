import pytest

from notifyhub.callbacks import subscriptions
from notifyhub.callbacks.models import EventType
from notifyhub.producers.keys import create_key
from tests.callbacks.endpoints import skip_some, subscribe

URL = "https://shop.example/hook"  # never posted to


def test_the_secret_is_shown_only_once(hub):
    webhook = hub.api("POST", "/webhooks", {"url": URL, "description": "Orders"}).json()

    assert webhook.pop("secret").startswith("whsec_")
    assert (webhook["events"], webhook["description"]) == (EventType.values, "Orders")
    assert hub.api("GET", f"/webhooks/{webhook['id']}").json() == webhook
    assert hub.api("GET", "/webhooks").json() == {"results": [webhook], "next": None}


def test_a_producer_cannot_reach_another_s_webhook(hub):
    path, key = f"/webhooks/{subscribe(hub, URL)['id']}", create_key("billing")
    calls = [("GET", ""), ("PATCH", ""), ("DELETE", ""), ("GET", "/events")]
    calls += [("POST", "/secret"), ("POST", "/test"), ("POST", "/replay")]

    assert {hub.api(method, path + end, key=key).status_code for method, end in calls} == {404}
    assert hub.api("GET", "/webhooks", key=key).json()["results"] == []


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "url"),
        ({"url": "http://127.0.0.1/hook"}, "url"),
        ({"url": URL, "events": []}, "events"),
        ({"url": URL, "events": ["delivery.lost"]}, "events.0"),
        ({"url": URL, "secret": "mine"}, "secret"),
    ],
)
def test_bad_input_names_its_field(hub, body, field):
    response = hub.api("POST", "/webhooks", body)

    assert (response.status_code, list(response.json()["errors"])) == (400, [field])


def test_a_replay_must_say_what_to_replay(hub):
    assert hub.api("POST", f"/webhooks/{subscribe(hub, URL)['id']}/replay", {}).status_code == 400


def test_a_producer_s_webhooks_are_limited(hub, monkeypatch):
    monkeypatch.setattr(subscriptions, "MOST_WEBHOOKS", 1)
    subscribe(hub, URL)

    assert hub.api("POST", "/webhooks", {"url": URL}).json()["code"] == "too_many_webhooks"


def test_events_that_wait_follow_a_new_url(hub, endpoint, endpoints):
    old = endpoints()
    path = f"/webhooks/{subscribe(hub, old.url, 'delivery.skipped')['id']}"
    skip_some(hub)

    changed = hub.api("PATCH", path, {"url": endpoint.url}).json()

    assert (changed["url"], changed["events"]) == (endpoint.url, ["delivery.skipped"])
    assert (len(endpoint.hear()), old.requests) == (1, [])


def test_a_deleted_webhook_gets_nothing_more(hub, endpoint):
    path = f"/webhooks/{subscribe(hub, endpoint.url)['id']}"
    skip_some(hub)

    assert hub.api("DELETE", path).status_code == 204
    skip_some(hub)
    assert endpoint.hear() == []
