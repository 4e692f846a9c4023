"""Signatures, retries, replay, and endpoints that misbehave."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import httpx
import pytest
from django.db import connection
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from notifyhub.callbacks import attempts, dispatcher, maintenance, posting
from notifyhub.callbacks.dispatcher import dispatch
from notifyhub.callbacks.models import OutboxEntry
from tests.callbacks.endpoints import logged, skip_some, subscribe
from tests.support.waiting import wait_for


@pytest.fixture
def clock(time_machine):
    time_machine.move_to(datetime.now(UTC), tick=False)
    return time_machine


def verifies(request, secret):
    headers, body = request
    try:
        return bool(Webhook(secret).verify(body, headers))
    except WebhookVerificationError:
        return False


def dispatch_elsewhere():
    try:
        dispatch()
    finally:
        connection.close()


def test_a_request_is_signed_as_a_standard_webhook_and_sent_once(hub, endpoint):
    webhook, other = subscribe(hub, endpoint.url), subscribe(hub, endpoint.url, "delivery.dead")
    hub.post("order", hub.user("Zoë", phone=None), "sms")
    dispatch()
    dispatch()

    [(headers, body)] = endpoint.requests
    assert verifies((headers, body), webhook["secret"])
    assert not verifies((headers, body), other["secret"])
    [event] = logged(hub, webhook)
    assert headers["webhook-id"] == endpoint.events[0]["id"] == event["id"]
    assert (event["status"], event["attempts"], event["next_attempt_at"]) == ("delivered", 1, None)


def test_a_replaced_secret_still_signs_for_a_day(hub, endpoint, clock):
    webhook = subscribe(hub, endpoint.url)
    new = hub.api("POST", f"/webhooks/{webhook['id']}/secret").json()["secret"]

    def signers():
        assert hub.api("POST", f"/webhooks/{webhook['id']}/test").status_code == 202
        assert endpoint.hear() == [("webhook.test", {})]
        return [verifies(endpoint.requests[-1], secret) for secret in (webhook["secret"], new)]

    assert signers() == [True, True]
    clock.shift(timedelta(days=1))
    assert signers() == [False, True]


def test_a_failure_is_retried_with_growing_waits_for_a_day_and_can_then_be_replayed(
    hub, endpoint, clock
):
    webhook = subscribe(hub, endpoint.url)
    endpoint.status = 500
    skip_some(hub)
    times = []
    while entry := OutboxEntry.objects.filter(status="pending").first():
        clock.move_to(entry.due_at + timedelta(seconds=1), tick=False)
        times.append(timezone.now())
        assert len(endpoint.hear()) == 1

    waits = [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
    assert waits[:10] == sorted(waits[:10])
    assert waits[0] < 7
    assert 2800 < max(waits) < 3602
    assert times[-1] - times[0] == pytest.approx(timedelta(days=1), abs=timedelta(seconds=2))
    assert [e["last_error"] for e in logged(hub, webhook, "status=failed")] == ["http_500"]

    endpoint.status = 200
    replay = hub.api("POST", f"/webhooks/{webhook['id']}/replay", {"status": "failed"})
    assert replay.json() == {"replayed": 1}
    assert len(endpoint.hear()) == 1
    assert len({body for _, body in endpoint.requests}) == 1
    assert logged(hub, webhook)[0]["status"] == "delivered"


def test_delivered_events_are_replayed_by_id_or_by_time(hub, endpoint, clock, monkeypatch):
    monkeypatch.setattr(maintenance, "BATCH", 2)
    webhook = subscribe(hub, endpoint.url)
    skip_some(hub)
    clock.shift(60)
    skip_some(hub, 5)
    endpoint.hear()

    def replayed(**body):
        answer = hub.api("POST", f"/webhooks/{webhook['id']}/replay", body).json()
        return answer["replayed"], len(endpoint.hear())

    now = timezone.now().isoformat()
    assert replayed(ids=[endpoint.events[0]["id"]]) == (1, 1)
    assert replayed(since=now) == (5, 5)
    assert replayed(until=now, type="delivery.skipped") == (1, 1)


def test_an_endpoint_that_hangs_holds_up_no_other(hub, endpoint, endpoints):
    hanging = endpoints()
    hanging.open.clear()
    subscribe(hub, hanging.url)
    skip_some(hub, 100)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(dispatch_elsewhere)
        wait_for(lambda: hanging.requests)
        subscribe(hub, endpoint.url)
        skip_some(hub, 60)
        wait_for(lambda: len(endpoint.requests) == 60)
        assert len(hanging.requests) == 4
        hanging.open.set()
        running.result(30)

    assert len({event["id"] for event in hanging.events}) == len(hanging.events) == 160


def test_the_next_turn_begins_while_a_request_of_the_last_still_hangs(
    hub, endpoint, endpoints, monkeypatch, redis_client
):
    monkeypatch.setattr(dispatcher, "LOCK_FOR", 1)
    hanging = endpoints()
    hanging.open.clear()
    subscribe(hub, hanging.url)
    skip_some(hub)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(dispatch_elsewhere)
        wait_for(lambda: hanging.requests and not redis_client.exists(dispatcher.LOCK_KEY))
        webhook = subscribe(hub, endpoint.url)
        hub.api("POST", f"/webhooks/{webhook['id']}/test")
        assert len(endpoint.hear()) == 1
        assert not running.done()
        hanging.open.set()

    assert (len(hanging.requests), OutboxEntry.objects.filter(status="delivered").count()) == (1, 2)


def test_an_endpoint_that_is_down_is_asked_once_a_second_and_then_catches_up(hub, endpoint, clock):
    webhook = subscribe(hub, endpoint.url)
    endpoint.status = 503
    skip_some(hub, 50)

    assert len(endpoint.hear()) < attempts.DOWN_AFTER + 4
    clock.shift(1)
    assert len(endpoint.hear()) == 1
    assert hub.api("GET", f"/webhooks/{webhook['id']}").json()["last_error"] == "http_503"

    endpoint.status = 200
    clock.shift(10)
    assert len(endpoint.hear()) == 50
    assert hub.api("GET", f"/webhooks/{webhook['id']}").json()["failures"] == 0


def test_retry_after_rests_the_whole_endpoint(hub, endpoint, clock):
    subscribe(hub, endpoint.url)
    endpoint.status, endpoint.headers = 429, {"Retry-After": "120"}
    skip_some(hub)
    endpoint.hear()
    endpoint.status, endpoint.headers = 200, {}
    skip_some(hub)

    clock.shift(119)
    assert endpoint.hear() == []
    clock.shift(1)
    assert len(endpoint.hear()) == 2


def test_410_pauses_the_webhook_and_nothing_is_missed_meanwhile(hub, endpoint, clock):
    path = f"/webhooks/{subscribe(hub, endpoint.url)['id']}"
    endpoint.status = 410
    skip_some(hub)
    endpoint.hear()
    skip_some(hub)
    clock.shift(60)
    assert (endpoint.hear(), hub.api("GET", path).json()["paused"]) == ([], True)

    endpoint.status = 200
    hub.api("PATCH", path, {"paused": False})

    assert len(endpoint.hear()) == 2


def test_silence_is_a_timeout(hub, endpoint, monkeypatch):
    monkeypatch.setattr(posting, "TIMEOUT", 0.2)
    webhook = subscribe(hub, endpoint.url)
    endpoint.open.clear()
    skip_some(hub)
    dispatch()

    assert [(e["status"], e["last_error"]) for e in logged(hub, webhook)] == [
        ("pending", "timeout")
    ]


def test_a_huge_reply_still_counts(hub, endpoint):
    webhook = subscribe(hub, endpoint.url)
    endpoint.status, endpoint.body = 200, b"x" * 5_000_000
    skip_some(hub)
    dispatch()

    assert logged(hub, webhook)[0]["status"] == "delivered"


def test_an_event_whose_worker_died_goes_when_its_lease_ends(hub, endpoint, clock):
    subscribe(hub, endpoint.url)
    skip_some(hub)
    [(abandoned, _)] = attempts.claim({}, timezone.now())
    assert endpoint.hear() == []

    clock.shift(attempts.LEASE)
    assert len(endpoint.hear()) == 1

    attempts.record([posting.Answer(abandoned, "timeout")], timezone.now())
    assert OutboxEntry.objects.get().status == "delivered"


def test_unsent_events_fail_after_a_day_and_all_are_deleted_after_a_week(hub, endpoint):
    webhook = subscribe(hub, endpoint.url)
    hub.api("PATCH", f"/webhooks/{webhook['id']}", {"paused": True})
    skip_some(hub)

    def statuses_after(**time):
        maintenance.tidy(timezone.now() + timedelta(**time))
        return [event["status"] for event in logged(hub, webhook)]

    assert statuses_after(hours=23) == ["pending"]
    assert statuses_after(days=6) == ["failed"]
    assert statuses_after(days=7, minutes=1) == []


def test_real_workers_take_up_an_event_and_by_default_refuse_loopback(stack, endpoints):
    endpoint = endpoints()
    headers = {"Authorization": f"Bearer {stack.api_key}"}
    with httpx.Client(base_url=f"{stack.url}/api/v1", headers=headers, trust_env=False) as api:
        url = endpoint.url.replace("127.0.0.1", "localhost")
        path = f"/webhooks/{api.post('/webhooks', json={'url': url}).json()['id']}"
        api.put("/users/leaver", json={"preferences": {"unsubscribed": True}})
        error = wait_for(lambda: api.get(path).json()["last_error"])
        api.delete(path)

    assert (error, endpoint.connections) == ("private_address", 0)
