"""Sockets and presence, for a person who has an inbox in each of several tenants."""

import pytest

from notifyhub.gateway import registry
from notifyhub.inbox import writing
from tests.delivery.rides import SENT, WAITING, chain
from tests.inbox.test_tenants import PLACES, tell, user  # noqa: F401
from tests.support.waiting import wait_for

# ruff: noqa: F811


@pytest.fixture(params=["redis", "postgresql"])
def _one_way_to_wake(request, monkeypatch, redis_client, gateway):
    if request.param == "redis":
        monkeypatch.setattr(registry.reading, "behind", lambda readers: [])
        monkeypatch.setattr(writing.broker, "_skip_until", 0)
        wait_for(redis_client.pubsub_channels)
    else:
        monkeypatch.setattr(writing, "wake_sockets", lambda ids: None)


@pytest.mark.usefixtures("_one_way_to_wake")
def test_a_socket_gets_no_frame_and_sees_no_gap_for_another_inbox(hub, gateway, user):
    sockets = {tenant: gateway.connect(user, tenant=tenant) for tenant in PLACES}

    for tenant, socket in sockets.items():
        tell(hub, user, tenant)
        arrival = socket.next()
        assert (arrival["seq"], arrival["message"]["body"]) == (1, f"in {tenant}")
        assert socket.next() == {"type": "count", "unread_count": 1}
    for tenant, socket in sockets.items():
        hub.api("POST", "/me/inbox/read", key=hub.token(user, tenant=tenant)["token"])
        assert [socket.next()[name] for name in ("seq", "unread_count")] == [2, 0]

    for socket in sockets.values():
        socket.send(type="ping")
        assert socket.next() == {"type": "pong"}


def test_a_socket_catches_up_on_its_own_inbox_and_confirms_no_other(hub, gateway, user):
    posted = {tenant: hub.post("note", user, tenant=tenant) for tenant in PLACES}
    hub.drain()
    for tenant in PLACES:
        hub.api("POST", "/me/inbox/read", key=hub.token(user, tenant=tenant)["token"])
    later = {tenant: hub.post("note", user, tenant=tenant) for tenant in PLACES}
    hub.drain()

    socket = gateway.connect(user, tenant="acme", after=1)

    update, arrival = socket.next(), socket.next()
    assert socket.ready["unread_count"] == 1
    assert (update["seq"], update["id"]) == (2, hub.delivery(posted["acme"])["id"])
    assert (arrival["seq"], arrival["message"]["notification_id"]) == (3, later["acme"]["id"])
    for notification in later.values():
        socket.ack(hub.delivery(notification))
    statuses = [hub.delivery(notification)["status"] for notification in later.values()]
    assert statuses == ["sent", "delivered", "sent"]


@pytest.mark.parametrize("online_in", [None, "acme"])
def test_being_online_holds_back_a_fallback_only_in_that_inbox(hub, gateway, user, online_in):
    hub.catalog(urgent=chain(steps=[{"channel": "push", "after": "10m"}]))
    gateway.connect(user, tenant=online_in)

    posted = {tenant: hub.post("urgent", user, tenant=tenant) for tenant in PLACES}
    hub.drain()

    for tenant, notification in posted.items():
        assert hub.standing(notification) == [SENT, WAITING if tenant == online_in else SENT]


def test_erasure_closes_the_sockets_in_every_tenant(hub, gateway, user):
    sockets = [gateway.connect(user, tenant=tenant) for tenant in PLACES]

    hub.api("DELETE", f"/users/{user['id']}")

    assert [each.closing() for each in sockets] == [(4410, "This user has been erased.")] * 3


def test_deleting_a_tenant_ends_its_sockets_and_tokens_and_no_others(hub, gateway, user):
    tell(hub, user, "acme")
    grant = hub.token(user, tenant="acme")
    socket, other = gateway.connect(user, tenant="acme"), gateway.connect(user, tenant="globex")

    assert hub.api("DELETE", "/tenants/acme").status_code == 204

    assert socket.closing() == (4410, "This tenant has been deleted.")
    assert gateway.open(grant["socket_url"]).closing()[0] == 4410
    for path in ("/me/inbox", "/me/preferences", "/me/devices"):
        assert hub.api("GET", path, key=grant["token"]).status_code == 401
    assert hub.token(user, tenant="acme")["code"] == "unknown_tenant"
    tell(hub, user, "globex")
    assert other.message()["body"] == "in globex"
