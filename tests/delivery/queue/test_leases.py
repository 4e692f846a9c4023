from datetime import timedelta

import pytest
import time_machine
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.core.ids import new_id
from notifyhub.database.planning import prepared
from notifyhub.delivery import sql
from notifyhub.delivery.models import Delivery, Lane
from notifyhub.delivery.queue import leases, tick
from notifyhub.delivery.send import prepare as prepare_step
from notifyhub.delivery.send import record as record_step
from notifyhub.providers.capacity import Capacity
from notifyhub.providers.outcomes import Outcome, Result
from tests.support.races import at_once


def claim(queue="sms.high", ids=(), limit=10):
    return leases.claim(queue, ids, limit, timezone.now())


def prepare(channel="sms"):
    """What a worker does up to the moment before sending."""
    now = timezone.now()
    capacity = Capacity(channel, {}, 10, now, urgent=True)
    return prepare_step.prepare(claim(f"{channel}.high"), capacity, 0, now).attempts


def start(prepared):
    return leases.start([attempt.row for attempt in prepared], timezone.now())


def finish(attempt, result):
    now = timezone.now()
    record_step.record(
        record_step.conclude([(attempt, Outcome(result, message_id="m1"))], now), now
    )


def lose_the_worker(hub):
    hub.hurry()
    leases.recover(timezone.now())


def test_critical_comes_first_then_the_named_then_the_oldest(hub):
    user = hub.user()
    oldest, _, named, critical = (
        hub.post(type, user, "sms")["deliveries"][0]["id"] for type in ["order"] * 3 + ["alert"]
    )
    claims = [claim(ids=[named], limit=1) for _ in range(3)]
    assert [str(delivery.id) for [delivery] in claims] == [critical, named, oldest]


def test_concurrent_and_repeated_claims_take_nothing_twice(hub):
    user = hub.user()
    ids = [hub.post("order", user, "sms")["deliveries"][0]["id"] for _ in range(20)]

    claims = [*at_once(*[lambda: claim(ids=ids[:3], limit=6)] * 5), claim(ids=ids, limit=20)]

    assert sorted(str(delivery.id) for claimed in claims for delivery in claimed) == ids


def test_a_named_delivery_that_is_not_due_or_on_another_queue_stays(hub):
    later = (timezone.now() + timedelta(hours=1)).isoformat()
    posted = [
        hub.post("order", hub.user(), "sms", send_at=later),
        hub.post("order", hub.user(), "email"),
    ]
    assert claim(ids=[n["deliveries"][0]["id"] for n in posted]) == []


def test_a_lease_lasts_thirty_seconds_and_one_lost_before_sending_costs_nothing(hub):
    notification = hub.post("order", hub.user(), "sms")
    with time_machine.travel(timezone.now(), tick=False) as clock:
        frozen_worker = prepare()
        clock.shift(29)
        tick.tick()
        assert hub.standing(notification) == [("sending", None)]
        clock.shift(1)
        tick.tick()
        next_worker = prepare()

    assert (start(frozen_worker), len(start(next_worker))) == (set(), 1)
    assert hub.delivery(notification)["attempts"] == 1


def test_a_lease_lost_while_sending_is_unknown_but_a_push_is_resent(hub):
    notification = hub.post("order", hub.user())
    for channel in ("push", "email", "sms"):
        start(prepare(channel))

    lose_the_worker(hub)
    hub.drain()

    assert hub.standing(notification) == [("sent", None), ("unknown", None), ("unknown", None)]


def test_a_late_acceptance_is_kept_and_a_late_failure_is_only_noted(hub):
    accepted, refused = (hub.post("order", hub.user(), "push") for _ in range(2))
    first, second = slow = prepare("push")
    start(slow)
    lose_the_worker(hub)
    resend = prepare("push")

    finish(first, Result.ACCEPTED)
    finish(second, Result.BAD_MESSAGE)

    assert [hub.delivery(n)["status"] for n in (accepted, refused)] == ["sent", "sending"]
    assert hub.delivery(refused)["events"][-1]["result"] == "bad_message"
    assert start(resend) == {refused["deliveries"][0]["id"]}


def test_a_message_that_keeps_killing_workers_ends_dead_alone(hub):
    user = hub.user()
    poison, *others = (hub.post("order", user, "sms") for _ in range(4))
    for _ in range(2):
        assert len(claim()) == 4
        lose_the_worker(hub)

    for _ in range(2):
        assert [str(delivery.id) for delivery in claim()] == [poison["deliveries"][0]["id"]]
        lose_the_worker(hub)
    hub.drain()

    assert hub.standing(poison) == [("dead", "internal_error")]
    assert [hub.standing(other) for other in others] == [[("sent", None)]] * 3


def test_a_suspect_that_loses_one_lease_alone_is_still_sent(hub):
    innocent = hub.post("order", hub.user(), "sms")
    for _ in range(3):
        assert len(claim()) == 1
        lose_the_worker(hub)
    hub.drain()

    assert hub.standing(innocent) == [("sent", None)]


def test_a_message_whose_workers_are_only_slow_is_never_taken_for_poison(hub):
    innocent = hub.post("order", hub.user(), "sms")
    for _ in range(leases.DEAD_AFTER):
        late = prepare()
        lose_the_worker(hub)
        assert start(late) == set()
    hub.drain()

    assert hub.standing(innocent) == [("sent", None)]


@pytest.mark.parametrize("acquitted_by", ["a late start", "an outcome"])
def test_an_acquitted_suspect_is_claimed_with_the_others_again(hub, acquitted_by):
    hub.post("alert", hub.user(), "sms")
    for _ in range(leases.SUSPECT_AFTER):
        claim()
        lose_the_worker(hub)
    [alone] = prepare()
    if acquitted_by == "a late start":
        lose_the_worker(hub)
    if start([alone]):
        finish(alone, Result.RETRY)
    hub.post("order", hub.user(), "sms")
    hub.hurry()

    assert [(d.lane, d.lost_leases) for d in claim()] == [(Lane.CRITICAL, 0), (Lane.ORDINARY, 0)]


def test_a_replayed_letter_does_not_die_of_one_lost_lease(hub):
    letter = hub.post("order", hub.user(), "sms")
    for _ in range(leases.DEAD_AFTER):
        claim()
        lose_the_worker(hub)
    assert hub.api("POST", "/dead-letters/replay", {"filter": {}}).json()["replayed"] == 1

    claim()
    lose_the_worker(hub)
    hub.drain()

    assert hub.standing(letter) == [("sent", None)]


def test_a_cancel_stops_what_is_claimed_and_binds_what_is_in_flight(hub):
    flying = hub.post("order", hub.user(), "sms")
    [attempt] = prepare()
    start([attempt])
    claimed = hub.post("order", hub.user(), "sms")
    prepared = prepare()

    answer = hub.api("POST", "/notifications/cancel", {"filter": {"type": "order"}})
    assert (answer.json(), start(prepared)) == ({"cancelled": 1}, set())
    finish(attempt, Result.RETRY)
    hub.hurry()
    hub.drain()

    assert hub.standing(flying) == hub.standing(claimed) == [("skipped", "cancelled")]


def test_outcomes_are_kept_until_the_database_takes_them(hub, monkeypatch):
    record, failures = record_step.record, [OperationalError()] * 2

    def flaky(*arguments):
        if failures:
            raise failures.pop()
        record(*arguments)

    monkeypatch.setattr(record_step, "record", flaky)

    assert hub.send("order", hub.user(), "sms")["status"] == "sent"
    assert (failures, len(hub.sandbox.requests())) == ([], 1)


def test_the_tick_wakes_only_queues_with_something_due(hub, redis_client):
    hub.post("offer", hub.user(), "push")
    hub.post("order", hub.user(), "sms", send_at=(timezone.now() + timedelta(days=365)).isoformat())
    Delivery.objects.filter(channel="push").update(due_at=timezone.now() - timedelta(days=90))
    redis_client.flushall()

    tick.tick()

    assert (redis_client.llen("push.bulk"), redis_client.llen("sms.high")) == (1, 0)


def test_the_tick_reads_one_of_many_waiting_steps_though_statistics_know_of_none(hub):
    hub.send("order", hub.user(), "sms")
    later, step = timezone.now() + timedelta(hours=1), Delivery.objects.values().get()
    Delivery.objects.bulk_create(Delivery(**step | {"id": new_id()}) for _ in range(500))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE queue_delivery")
        Delivery.objects.update(status="scheduled", reason="fallback", due_at=later, check_at=later)
        explained = prepared(sql.statement("pending_work")).replace(
            "; EXECUTE", "; EXPLAIN (ANALYZE, FORMAT JSON) EXECUTE"
        )
        cursor.execute(explained, {"now": timezone.now(), "soon": timezone.now()})
        nodes = [cursor.fetchone()[0][0]["Plan"]]
    for node in nodes:
        nodes += node.get("Plans", [])
    reads = [node for node in nodes if node.get("Relation Name") == "queue_delivery"]
    read = [node["Actual Rows"] + node.get("Rows Removed by Filter", 0) for node in reads]
    assert read == [0, 0, 1]  # leases, waits for receipts, steps


def test_a_large_batch_is_not_started_under_a_plan_made_for_an_empty_table(hub):
    hub.send("offer", hub.user(), "email")
    row = {"id": str(new_id()), "lease": 1, "lane": 1}
    with CaptureQueriesContext(connection) as made:
        for count in (1, 500):
            leases.start([row] * count, timezone.now())
    starts = [query["sql"] for query in made if "Mark deliveries as started" in query["sql"]]
    assert ["EXECUTE notifyhub_" in text for text in starts] == [True, False]
