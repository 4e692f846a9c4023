from functools import partial

from django.test import Client

from preferences.models import Recipient
from tests.campaigns.desk import errors
from tests.support.races import at_once


def patch(hub, **body):
    return hub.api("PATCH", "/users/org/7", body)


def test_attributes_merge_and_null_removes_a_key(hub):
    stored = {"plan": "free", "trial": 1, "tags": ["a"], "home": {"city": "Oslo", "zip": "1"}}
    hub.user("org/7", name="Ada", locale="es", attributes=stored)
    change = {"plan": {"tier": 2, "x": None}, "trial": None, "tags": [None], "home": {"zip": None}}

    shown = patch(hub, name="Ana", attributes=change | {"never_set": None}).json()

    assert shown["attributes"] == {"plan": {"tier": 2}, "tags": [None], "home": {"city": "Oslo"}}
    assert (shown["name"], shown["locale"]) == ("Ana", "es")
    assert patch(hub).json() == patch(hub, attributes={}).json() == shown
    assert patch(hub, attributes=None).json()["attributes"] == {}


def test_it_makes_no_user(hub):
    assert patch(hub, attributes={"a": 1}).status_code == 404
    assert not Recipient.objects.exists()


def test_the_limit_is_on_the_result_and_a_refusal_stores_nothing(hub):
    before = hub.user("org/7", attributes={"a": "x" * 40_000})

    refused = patch(hub, name="Ana", attributes={"b": "x" * 40_000})

    assert "64 KB" in errors(refused)["attributes"]
    assert "attributes" in errors(patch(hub, attributes=["a"]))
    assert hub.api("GET", "/users/org/7").json() == before
    assert patch(hub, attributes={"a": None, "b": "x" * 40_000}).status_code == 200


def test_calls_at_once_keep_each_others_keys(hub):
    hub.user("7")
    headers = {"Authorization": f"Bearer {hub.key}"}

    def set_keys(prefix):
        for number in range(10):
            body = {"attributes": {f"{prefix}{number}": 1}}
            Client().patch("/api/v1/users/7", body, "application/json", headers=headers)

    at_once(*(partial(set_keys, prefix) for prefix in "abcd"))

    assert len(Recipient.objects.get().attributes) == 40
