import base64
import json
from datetime import datetime, timedelta

import pytest
import time_machine
from celery.exceptions import Retry
from django.utils import timezone

from notifyhub.delivery import tasks
from notifyhub.delivery.models import Delivery, Event, Replay
from notifyhub.delivery.operations import dead_letters
from tests.support.hub import everywhere


def exhaust(hub, count=1, type="brief", channel="email", **fields):
    """Dead letters, each to the same user so that no breaker trips."""
    hub.catalog(brief=everywhere("orders", retry={"attempts": 1}))
    hub.sandbox.outage("sendgrid")
    user = hub.user()
    notifications = [hub.post(type, user, channel, **fields) for _ in range(count)]
    hub.drain()
    hub.sandbox.clear_faults()
    return notifications


def published(redis_client, queue):
    messages = [json.loads(message) for message in redis_client.lrange(queue, 0, -1)]
    return [(m["headers"], *json.loads(base64.b64decode(m["body"]))[:2]) for m in messages]


def test_waits_double_with_jitter_up_to_the_types_limit_and_then_it_is_dead(hub):
    hub.catalog(order=everywhere("orders", retry={"attempts": 8, "max_wait": "20s"}))
    hub.sandbox.outage("sendgrid")
    user = hub.user()
    with time_machine.travel(timezone.now(), tick=False):
        notifications = [hub.post("order", user, "email") for _ in range(20)]
        for _ in range(8):
            hub.hurry()
            hub.drain()

    waits = [
        [(event.due_at - event.at).total_seconds() for event in d.events.exclude(due_at=None)]
        for d in Delivery.objects.all()
    ]
    for drawn, longest in zip(zip(*waits, strict=True), [1, 2, 4, 8, 16, 20, 20], strict=True):
        assert 1 <= min(drawn) <= max(drawn) <= longest
    assert len({wait[-1] for wait in waits}) > 3
    last = hub.delivery(notifications[0])
    assert (last["status"], last["reason"], last["attempts"]) == ("dead", "retries_exhausted", 8)


def test_the_retry_is_celerys_and_names_only_what_failed(hub, redis_client):
    user = hub.user(devices=[{"platform": "apns", "token": t} for t in ("aa", "bb")])
    hub.sandbox.fail("apns", to="bb", error="ServiceUnavailable")
    with time_machine.travel(timezone.now(), tick=False):
        ids = [delivery["id"] for delivery in hub.post("order", user, "push")["deliveries"]]
        [(_, args, kwargs)] = published(redis_client, "push.high")
        assert (args, kwargs) == ([ids], {"queue_name": "push.high"})
        redis_client.flushall()
        tasks.send.push_request(id="task", args=args, kwargs=kwargs, called_directly=False)
        try:
            with pytest.raises(Retry):
                tasks.send.run(*args, **kwargs)
        finally:
            tasks.send.pop_request()

    [(headers, args, _)] = published(redis_client, "push.high")
    assert (args, headers["retries"]) == ([ids[1:]], 1)
    assert datetime.fromisoformat(headers["eta"]) == Delivery.objects.get(id=ids[1]).due_at


def test_publishing_stops_once_a_queue_holds_a_few_tasks(hub, redis_client):
    user = hub.user()
    for _ in range(8):
        hub.post("order", user, "sms")
    assert redis_client.llen("sms.high") == 3


def test_dead_letters_are_listed_with_their_error_and_filtered(hub):
    [notification] = exhaust(hub)

    def count(query):
        return len(hub.api("GET", f"/dead-letters?{query}").json()["results"])

    [letter] = hub.api("GET", "/dead-letters").json()["results"]
    assert (letter["notification_id"], letter["reason"]) == (
        notification["id"],
        "retries_exhausted",
    )
    assert "503" in letter["error"]
    for field, right, wrong in [
        ("type", "brief", "order"),
        ("producer", "shop", "other"),
        ("channel", "email", "sms"),
        ("provider", "sendgrid", "smtp"),
        ("reason", "retries_exhausted", "render_error"),
        ("since", "2020-01-01T00:00Z", "2120-01-01T00:00Z"),
        ("until", "2120-01-01T00:00Z", "2020-01-01T00:00Z"),
    ]:
        assert (count(f"{field}={right}"), count(f"{field}={wrong}")) == (1, 0), field


def test_a_replay_sends_once_and_a_discard_ends_it(hub):
    replayed, discarded = exhaust(hub, 2)
    chosen = {"ids": [replayed["deliveries"][0]["id"]]}

    counts = [hub.api("POST", "/dead-letters/replay", chosen).json()["replayed"] for _ in range(2)]
    assert hub.api("POST", "/dead-letters/discard", {"filter": {}}).json() == {"discarded": 1}
    hub.drain()

    assert counts == [1, 0]
    assert hub.standing(replayed) + hub.standing(discarded) == [
        ("sent", None),
        ("skipped", "discarded"),
    ]
    assert len(hub.sandbox.messages()) == 1
    assert hub.api("POST", "/dead-letters/replay", {}).status_code == 400


def test_a_replay_meets_the_rules_again(hub):
    soon = timezone.now() + timedelta(hours=1)
    [stale], [unwanted], [cancelled] = (
        exhaust(hub, expires_at=soon.isoformat()),
        exhaust(hub),
        exhaust(hub),
    )
    opt_out = {"categories": {"orders": {"email": False}}}
    hub.api("PATCH", f"/users/{unwanted['user_id']}/preferences", opt_out)
    hub.api("POST", f"/notifications/{cancelled['id']}/cancel")

    assert hub.standing(cancelled) == [("skipped", "cancelled")]
    with time_machine.travel(soon + timedelta(seconds=1)):
        hub.api("POST", "/dead-letters/replay", {"filter": {}})
        hub.drain()

    reasons = [hub.delivery(n)["reason"] for n in (stale, unwanted, cancelled)]
    assert reasons == ["expired", "opted_out", "cancelled"]


def test_a_large_replay_goes_on_no_faster_than_the_workers_and_only_once(hub, monkeypatch):
    monkeypatch.setattr(dead_letters, "PACE", 2)
    exhaust(hub, 5)
    queued = Delivery.objects.filter(status="queued")

    answer = hub.api("POST", "/dead-letters/replay", {"filter": {"since": "2020-01-01T00:00Z"}})
    dead_letters.continue_replays()
    assert (answer.json(), queued.count()) == ({"replayed": 5, "in_background": 3}, 2)

    hub.sandbox.outage("sendgrid")
    for _ in range(4):
        hub.drain()
        dead_letters.continue_replays()
    assert not Replay.objects.exists()
    assert Event.objects.filter(detail__startswith="Replayed").count() == 5
