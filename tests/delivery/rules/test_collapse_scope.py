"""A type that keeps its collapse keys to its producer and apps."""

import pytest

from notifyhub.producers.keys import create_key
from tests.campaigns.desk import Desk
from tests.support.hub import everywhere

OWN = {"collapse_key": "order-7", "collapse_scope": "producer"}


@pytest.fixture
def user(hub):
    both = ["in_app", "push"]
    hub.catalog(
        placed=everywhere("orders", channels=both, **OWN),
        shipped=everywhere("orders", channels=both, **OWN),
        shared=everywhere("orders", channels=both, collapse_key="order-7"),
        riding=everywhere("orders", channels=["in_app"], apps=["rider"], **OWN),
        driving=everywhere("orders", channels=["in_app"], apps=["driver"], **OWN),
        nudge=everywhere("orders", channels=["in_app"], cooldown="1h", **OWN),
    )
    return hub.user()


@pytest.fixture
def other(hub):
    return create_key("kitchen", ["send"])


def post(hub, user, type, text, key=None, path="/notifications"):
    body = {"type": type, "user_id": user["id"], "data": {"text": text}, "idempotency_key": text}
    return hub.api("POST", path, body, key=key).json()


def say(hub, *arguments):
    post(hub, *arguments)
    hub.drain()


def test_a_producer_replaces_only_its_own_in_the_inbox_and_on_the_device(hub, user, other):
    say(hub, user, "placed", "ours")
    say(hub, user, "placed", "theirs", other)
    say(hub, user, "shared", "anyone's", other)
    say(hub, user, "shipped", "ours again")

    assert hub.bodies(user) == ["ours again", "anyone's", "theirs"]
    ids = {push.body: push.collapse_id for push in hub.sandbox.messages("apns")}
    assert ids["ours"] == ids["ours again"] != ids["theirs"] != ids["anyone's"] == "order-7"
    assert {message["collapse_key"] for message in hub.inbox(user)["results"]} == {"order-7"}


def test_what_waits_is_not_superseded_by_another_producer_or_app(hub, user, other):
    post(hub, user, "riding", "old")
    post(hub, user, "riding", "rider")
    post(hub, user, "driving", "driver")
    say(hub, user, "riding", "theirs", other)

    assert sorted(hub.bodies(user)) == ["driver", "rider", "theirs"]


def test_without_the_setting_keys_span_producers(hub, user, other):
    say(hub, user, "shared", "ours")
    say(hub, user, "shared", "theirs", other)

    assert hub.bodies(user) == ["theirs"]


def test_a_cooldown_and_its_preview_keep_to_the_producer(hub, user, other):
    say(hub, user, "nudge", "first")

    previews = (post(hub, user, "nudge", "x", k, "/notifications/preview") for k in (None, other))

    assert [found["deliveries"][0]["reason"] for found in previews] == ["cooldown", None]


def test_a_campaign_has_its_producers_scope(hub, user, other):
    desk = Desk(hub)
    say(hub, user, "placed", "ours")
    say(hub, user, "placed", "theirs", other)
    desk.launch(type="shipped", data={"text": "campaign"})
    desk.work()

    assert hub.bodies(user) == ["campaign", "theirs"]
