"""Tenants' inboxes through real processes: the API, the workers and the gateway."""

from contextlib import ExitStack
from uuid import uuid4

import httpx
from websockets.sync.client import connect

from notifyhub.client import Client
from tests.support.gateway import Socket
from tests.support.waiting import wait_for


def test_each_socket_hears_only_its_own_tenant_and_ends_with_it(stack):
    user, acme, globex = (uuid4().hex for _ in range(3))
    headers = {"Authorization": f"Bearer {stack.api_key}"}
    with ExitStack() as cleanup:
        own = cleanup.enter_context
        api = own(httpx.Client(base_url=f"{stack.url}/api/v1", headers=headers, trust_env=False))
        producer = own(Client(stack.url, stack.api_key))
        producer.put_user(user)
        for tenant in (acme, globex):
            api.put(f"/tenants/{tenant}", json={}).raise_for_status()
        grants = {each: producer.user_token(user, tenant=each) for each in (acme, None, globex)}
        sockets = {t: Socket(own(connect(grants[t]["socket_url"], proxy=None))) for t in grants}

        def tell(tenant, ride=7):
            data = {"ride_id": ride, "driver": "Sam", "minutes": 2}
            key = uuid4().hex
            return producer.send(
                "driver_arriving", user, idempotency_key=key, data=data, tenant=tenant
            )["id"]

        for tenant, socket in sockets.items():
            assert socket.next() == {"type": "ready", "unread_count": 0}
            sent, arrival = tell(tenant), socket.next()
            assert (arrival["seq"], arrival["message"]["notification_id"]) == (1, sent)
            assert socket.next() == {"type": "count", "unread_count": 1}

        api.delete(f"/tenants/{acme}").raise_for_status()
        wait_for(lambda: api.put(f"/tenants/{acme}", json={}).is_success, timeout=90)
        sent = tell(acme, ride=8)

        assert sockets.pop(acme).closing() == (4410, "This tenant has been deleted.")
        earlier = {"Authorization": f"Bearer {grants[acme]['token']}"}
        assert api.get("/me/inbox", headers=earlier).status_code == 401
        url = producer.user_token(user, tenant=acme)["socket_url"]
        first = Socket(own(connect(url, proxy=None))).message()
        assert (first["seq"], first["notification_id"]) == (1, sent)
        for socket in sockets.values():
            socket.send(type="ping")
            assert socket.next() == {"type": "pong"}
