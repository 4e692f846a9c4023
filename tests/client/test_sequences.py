"""The client's methods for events and sequences."""

from datetime import UTC, datetime

import httpx
from django.core.wsgi import get_wsgi_application

from notifyhub.client import Client


def test_events_start_runs_that_are_listed_counted_and_stopped(hub):
    cart = {"start_on": "left", "key": "{{ data.cart }}", "steps": [{"send": "order"}]}
    failing = cart | {"start_on": "bought", "key": "{{ 1 | divided_by: 0 }}{{ data.cart }}"}
    hub.catalog({"sequences": {"cart": cart | {"stop_on": "bought"}, "review": failing}})
    user_id = hub.user("a/b &c")["id"]
    client = Client("http://hub", hub.key, transport=httpx.WSGITransport(get_wsgi_application()))
    events = [
        {"name": "left", "user_id": user_id, "idempotency_key": str(n), "data": {"cart": n}}
        for n in range(60)
    ]

    first = client.track(
        "left", user_id, idempotency_key="0", data={"cart": 0}, occurred_at=datetime.now(UTC)
    )
    results = client.track_batch([*events, events[1] | {"name": "bought", "idempotency_key": "b"}])

    assert (results[0].id, results[0].replayed, results[1].not_started) == (first["id"], True, ())
    assert [refused["sequence"] for refused in results[-1].not_started] == ["review"]
    runs = list(client.sequence_runs(user_id))
    assert len({run["id"] for run in runs}) == 61
    assert client.stop_sequence_run(runs[-1]["id"])["status"] == "stopped"
    assert client.sequence("cart")["counts"]["waiting"] == 58
