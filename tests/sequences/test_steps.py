"""A run's way through its steps."""

import io
import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.catalog import store
from notifyhub.catalog.models import Entry
from notifyhub.core import broker
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.queue.tick import tick
from notifyhub.delivery.queue.wakeups import SEQUENCES_TASK
from notifyhub.delivery.send.links import push_receipt
from notifyhub.monitoring import waiting
from notifyhub.producers.keys import create_key
from notifyhub.sequences import advancing
from notifyhub.sequences.changes import Changes
from notifyhub.sequences.models import SequenceRun
from tests.support.hub import everywhere

HOUR = timedelta(hours=1)
FIRST, SECOND = {"send": "first"}, {"send": "second"}


def crowd(shop, size, name="cart_left"):
    assert {r["status"] for r in shop.batch(*(shop.body(name, n) for n in range(size)))} == {202}


def report(shop, event):
    delivery = Delivery.history.earliest("id")
    body = {"receipt": push_receipt(delivery.id), "event": event}
    assert shop.hub.api("POST", "/receipts", body).status_code == 204


def test_each_step_goes_after_its_wait_with_the_starting_events_data(shop):
    event = shop.leave(data={"text": "two socks"})
    run = shop.run()
    assert (run["status"], run["step"], run["key"]) == ("waiting", 0, "7")
    assert (run["event_id"], shop.wakes_in()) == (event["id"], HOUR)

    shop.after("59m")
    assert shop.made() == []
    shop.after("1m")
    assert (shop.made(), shop.run()["step"], shop.wakes_in()) == (["first"], 2, 2 * HOUR)
    shop.after("2h")
    shop.after("9d")

    assert [message.body for message in shop.hub.sandbox.messages()] == ["two socks"] * 2
    run, made = shop.run(), shop.notifications()
    assert (run["status"], run["wakes_at"], run["reason"]) == ("finished", None, None)
    assert [n["idempotency_key"] for n in made] == [f"{run['id']}:1", f"{run['id']}:3"]
    assert [(send["step"], send["notification"]) for send in run["sends"]] == [
        (1, made[0]["id"]),
        (3, made[1]["id"]),
    ]
    assert SequenceRun.objects.get().data is None


def test_a_step_is_sent_as_the_events_producer_and_in_its_tenant(shop):
    shop.hub.tenant("acme")
    shop.leave(1, tenant="acme", key=create_key("carts", ["send"]))
    shop.leave(2)
    shop.after("1h")

    made = Notification.objects.values_list("producer__name", "tenant")
    assert set(made) == {("carts", "acme"), ("shop", None)}


def test_a_step_obeys_the_rules_as_any_message_does(shop):
    shop.leave()
    no = {"categories": {"orders": {"push": False}}}
    shop.hub.api("PATCH", f"/users/{shop.user['id']}/preferences", no)
    shop.after("1h")
    shop.after("2h")

    assert shop.standing() == [("skipped", "opted_out")] * 2


def test_sends_and_waits_may_follow_their_own_kind(shop):
    shop.sequence(FIRST, SECOND, {"wait": "1h"}, {"wait": "2h"}, FIRST, {"wait": "1h"})
    shop.leave()
    shop.after("0s")
    assert shop.made() == ["first", "second"]
    shop.after("90m")
    assert (shop.run()["step"], shop.wakes_in()) == (3, 1.5 * HOUR)
    shop.after("90m")
    assert (len(shop.made()), shop.statuses()) == (3, ["waiting"])
    shop.after("1h")
    assert shop.statuses() == ["finished"]


def test_the_first_wait_counts_from_when_the_event_occurred(shop):
    shop.leave(ago="40m")
    assert shop.wakes_in() == timedelta(minutes=20)


@pytest.mark.parametrize("cause", ["a late event", "an outage", "a pause"])
def test_overdue_steps_keep_their_distance(shop, cause):
    shop.leave(ago="2d" if cause == "a late event" else None)
    if cause == "a pause":
        assert shop.hub.api("POST", "/sequences/cart/pause").json()["paused"]
        shop.after("1d")
        assert shop.made() == []
        assert not shop.hub.api("POST", "/sequences/cart/resume").json()["paused"]

    shop.after("1d")
    shop.after("0s")

    assert (shop.made(), shop.wakes_in()) == (["first"], 2 * HOUR)


@pytest.mark.parametrize("archived", [False, True])
def test_a_wait_counts_from_when_the_last_message_really_left(shop, archived):
    shop.leave()
    shop.after("1h", drain=False)
    shop.after("5h", drain=False)  # the senders are down
    assert shop.made() == ["first"]

    shop.clock.shift(HOUR)
    shop.hub.drain()
    if archived:
        shop.hub.archive()
    shop.after("119m")
    assert shop.made() == ["first"]
    shop.after("1m")
    assert shop.made() == ["first", "second"]


def test_a_skipped_step_does_not_free_a_wait_from_the_message_before_it(shop):
    nobody = [{"field": "attributes.plan", "op": "eq", "value": "none"}]
    shop.sequence(FIRST, SECOND | {"where": nobody}, {"wait": "2h"}, SECOND)
    shop.leave()
    shop.after("0s", drain=False)
    shop.after("5h")  # the senders were down until now
    assert shop.made() == ["first"]

    shop.after("2h")
    assert shop.made() == ["first", "second"]


@pytest.mark.parametrize("late", [False, True])
def test_a_pause_holds_the_messages_that_have_not_left(shop, late):
    shop.sequence({"wait": "1h"}, SECOND, name="other")
    shop.leave()
    shop.after("1h", drain=False)
    shop.hub.api("POST", "/sequences/cart/pause")
    if late:
        shop.clock.shift(3 * HOUR)
    shop.hub.drain()

    held = Delivery.objects.get(notification__type="first")
    assert (held.status, held.reason, held.paused_by) == ("scheduled", "paused", "sequence")
    assert len(shop.hub.sandbox.messages()) == 1
    causes = {wait.cause for wait in waiting.read(timezone.now())}
    assert causes - {"receipt"} == {"sequence_paused"}

    shop.hub.api("POST", "/sequences/cart/resume")
    shop.hub.drain()
    assert len(shop.hub.sandbox.messages()) == 2


def test_a_fallback_step_that_waits_holds_up_no_run(shop):
    chained = everywhere("orders") | {"channels": ["push"], "fallback": [{"channel": "sms"}]}
    shop.hub.catalog(first=chained)
    shop.leave()
    shop.after("1h")
    shop.after("2h")

    assert ("scheduled", "fallback") in shop.standing()
    assert shop.made() == ["first", "second"]


@pytest.mark.parametrize(
    ("start", "wait", "end"),
    [
        ("2027-03-27T11:00", "1d", "2027-03-28T10:00"),  # noon in Madrid, as the clocks go forward
        ("2027-03-27T11:00", "24h", "2027-03-28T11:00"),
        ("2027-10-30T10:00", "2d", "2027-11-01T11:00"),
        ("2027-03-27T11:00", {"until": "10:00"}, "2027-03-28T08:00"),
        ("2027-03-27T11:00", {"until": "13:00"}, "2027-03-27T12:00"),
        ("2027-03-27T11:00", {"until": "02:30"}, "2027-03-28T01:00"),  # a time that is skipped
        ("2027-10-30T10:00", {"until": "02:30"}, "2027-10-31T00:30"),  # and one that comes twice
    ],
)
def test_waits_follow_the_persons_clock(shop, start, wait, end):
    shop.clock.move_to(datetime.fromisoformat(start).replace(tzinfo=UTC))
    shop.user = shop.hub.user(timezone="Europe/Madrid")
    shop.sequence({"wait": wait}, FIRST)
    shop.leave()

    assert shop.run()["wakes_at"][:16] == end


def test_a_person_with_no_zone_has_the_catalogs_and_a_late_event_waits_for_the_next_such_time(shop):
    shop.hub.catalog({"defaults": {"timezone": "Asia/Tokyo"}})
    shop.sequence({"wait": {"until": "10:00"}}, FIRST)
    shop.leave(ago="3d")

    assert shop.run()["wakes_at"][5:16] == "06-02T01:00"


@pytest.mark.parametrize("archived", [False, True])
@pytest.mark.parametrize(
    ("reported", "unless", "skips"),
    [
        (None, "delivered", False),
        ("displayed", "delivered", True),
        ("displayed", "opened", False),
        ("opened", "delivered", True),
        ("opened", "opened", True),
        ("opened", "clicked", False),
        ("clicked", "opened", True),
        ("clicked", "clicked", True),
    ],
)
def test_unless_is_said_of_the_last_message(shop, reported, unless, skips, archived):
    shop.sequence(FIRST, {"wait": "1h"}, SECOND | {"unless": unless})
    shop.leave()
    shop.after("0s")
    if reported:
        report(shop, reported)
    if archived:
        shop.hub.archive()
    shop.after("1h")

    assert shop.made() == ["first", "second"][: 1 if skips else 2]
    assert shop.run()["sends"][-1].get("skipped") == (unless if skips else None)
    assert shop.statuses() == ["finished"]


@pytest.mark.parametrize("archived", [False, True])
@pytest.mark.parametrize("clicked", [False, True])
def test_unless_is_said_of_the_digest_that_carried_the_last_message(shop, clicked, archived):
    shop.hub.catalog(first=everywhere("orders", channels=["push"], digest={"window": "1h"}))
    shop.sequence(FIRST, {"wait": "2h"}, SECOND | {"unless": "clicked"})
    for cart in (1, 2):
        shop.leave(cart)
        shop.after("1s")
    shop.after("1h")
    if clicked:
        carrier = Delivery.history.get(status="sent")
        body = {"receipt": push_receipt(carrier.id), "event": "clicked"}
        assert shop.hub.api("POST", "/receipts", body).status_code == 204
    if archived:
        shop.hub.archive()
    shop.after("2h")

    assert shop.statuses() == ["finished"] * 2
    assert shop.made().count("second") == (0 if clicked else 2)


def test_a_wait_counts_from_when_the_digest_that_carried_the_last_message_left(shop):
    shop.hub.catalog(first=everywhere("orders", channels=["push"], digest={"window": "1h"}))
    shop.sequence(FIRST, {"wait": "2h"}, SECOND)
    for cart in (1, 2):
        shop.leave(cart)
        shop.after("1s")
    shop.hub.sandbox.fail("apns", status=503)
    shop.after("1h")
    shop.after("3h")
    assert "second" not in shop.made()

    shop.after("2h")
    assert shop.made().count("second") == 2


def test_a_skipped_step_is_not_the_last_message_and_does_not_end_the_run(shop):
    unclicked = SECOND | {"unless": "clicked"}
    shop.sequence(FIRST, {"wait": "1h"}, unclicked, {"wait": "1h"}, unclicked, SECOND)
    shop.leave()
    shop.after("0s")
    report(shop, "clicked")
    shop.after("1h")
    shop.after("1h")

    assert [send.get("skipped") for send in shop.run()["sends"]] == [None, *["clicked"] * 2, None]


def test_where_reads_the_user_as_they_are_at_the_step(shop):
    paying = [{"field": "attributes.plan", "op": "ne", "value": "free"}]
    shop.sequence({"wait": "1h"}, FIRST | {"where": paying})
    other = shop.hub.user(attributes={"plan": "free"})
    shop.leave()
    shop.leave(user=other)
    shop.hub.api("PUT", f"/users/{shop.user['id']}", {"attributes": {"plan": "free"}})
    shop.hub.api("PUT", f"/users/{other['id']}", {"attributes": {"plan": "pro"}})
    shop.after("1h")

    assert [n["user_id"] for n in shop.notifications()] == [other["id"]]
    assert shop.run()["sends"][0]["skipped"] == "where"
    assert [(s["sent"], s["skipped"]) for s in shop.counts()["steps"]] == [(0, 0), (1, 1)]


def test_a_run_finishes_on_the_version_that_it_began_with(shop):
    shop.leave(1)
    shop.leave(2)
    shop.sequence({"wait": "5h"}, SECOND, stop_on=["paid"], key="c{{ data.cart }}")
    shop.leave(3)
    assert shop.counts()["counts"]["on_other_versions"] == 2
    assert [step["waiting"] for step in shop.counts("?version=1")["steps"]] == [2, 0, 0, 0]

    shop.event("paid", 1)
    shop.buy(2)
    shop.buy(3)
    shop.after("1h")
    shop.after("2h")

    assert shop.made() == ["first", "second"]
    assert [(run["version"], run["status"]) for run in shop.runs()] == [
        (1, "finished"),
        (1, "stopped"),
        (2, "waiting"),
    ]


def test_a_sequence_that_is_not_enabled_starts_no_runs_but_finishes_its_own(shop):
    shop.leave(1)
    shop.sequence(enabled=False)
    shop.leave(2)
    shop.after("1h")

    assert (len(shop.runs()), shop.made(), shop.counts()["enabled"]) == (1, ["first"], False)


def test_a_step_that_its_type_has_come_to_refuse_stops_the_run_and_says_why(shop):
    shop.leave()
    shop.types(schema={"required": ["total"]})
    shop.after("1h")

    run = shop.run()
    assert (run["status"], run["reason"]) == ("stopped", "refused")
    assert run["detail"] == "data.total: is required"


def test_a_step_waits_while_its_type_cannot_be_read(shop):
    Entry.objects.filter(section="type", key="first").update(definition={"category": "gone"})
    store.announce()
    shop.leave()
    shop.after("1h")
    assert (shop.made(), shop.statuses()) == ([], ["waiting"])

    shop.types()
    shop.after("1m")
    assert shop.made() == ["first"]


def test_a_crash_between_the_send_and_the_advance_loses_and_repeats_nothing(shop, monkeypatch):
    def crash(_):
        assert Notification.objects.exists()
        raise OperationalError

    shop.leave()
    with monkeypatch.context() as patch:
        patch.setattr(Changes, "save", crash)
        with pytest.raises(OperationalError):
            shop.after("1h")
    assert (shop.made(), shop.run()["step"]) == ([], 0)

    shop.after("0s")
    assert shop.made() == ["first"]


def test_workers_that_advance_at_once_send_each_step_once(shop, monkeypatch):
    monkeypatch.setattr(advancing, "BATCH", 7)
    crowd(shop, 90)
    shop.clock.shift(HOUR)

    def work():
        shop.hub.advance()
        connection.close()

    workers = [threading.Thread(target=work) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()

    assert Notification.objects.count() == 90
    assert [(s["waiting"], s["sent"]) for s in shop.counts()["steps"][1:3]] == [(0, 90), (90, 0)]


def test_a_run_that_fails_holds_up_no_other(shop):
    crowd(shop, 3)
    SequenceRun.objects.filter(key="1").update(step=99)
    shop.after("1h")

    assert len(shop.made()) == 2
    assert SequenceRun.objects.get(key="1").wakes_at == timezone.now() + advancing.AFTER_AN_ERROR


def test_a_batch_of_any_size_takes_the_same_queries(shop):
    known = [{"field": "email", "op": "exists"}]
    shop.sequence(FIRST, {"wait": "1h"}, SECOND | {"unless": "opened", "where": known})

    def queries(size):
        crowd(shop, size)
        shop.after("0s")
        with CaptureQueriesContext(connection) as captured:
            shop.after("1h", drain=False)
        return len(captured)

    assert queries(2) == queries(60)
    assert Notification.objects.filter(type="second").count() == 62


@pytest.mark.parametrize(
    ("size", "category", "queue"),
    [(99, "orders", "push.high"), (100, "orders", "push.bulk"), (100, "security", "push.high")],
)
def test_a_crowd_of_due_steps_keeps_off_the_high_queues(shop, size, category, queue):
    shop.types(category)
    crowd(shop, size)
    shop.after("1h", drain=False)

    assert set(Delivery.objects.values_list("queue", flat=True)) == {queue}


@pytest.fixture
def published(monkeypatch):
    tasks = []
    monkeypatch.setattr(broker, "try_publish", lambda queue, task, *_, **__: tasks.append(task))
    return tasks


def test_a_backlog_takes_turns_with_other_sequences_and_other_tasks(shop, monkeypatch, published):
    monkeypatch.setattr(advancing, "BATCH", 5)
    monkeypatch.setattr(advancing, "SMALL_BATCH", 5)
    crowd(shop, 40)
    shop.sequence({"wait": "1h"}, SECOND, name="welcome", start_on="joined")
    shop.event("joined")
    shop.clock.shift(HOUR)
    clock = iter(range(100))
    monkeypatch.setattr(advancing, "time", type("Time", (), {"monotonic": clock.__next__}))

    advancing.advance(seconds=3)  # time for two batches

    assert sorted(shop.made()) == ["first"] * 5 + ["second"]
    assert published[-1] == SEQUENCES_TASK


def test_the_tick_wakes_a_worker_only_for_a_run_that_is_due_and_not_paused(shop, published):
    def wakes():
        published.clear()
        tick()
        return SEQUENCES_TASK in published

    with CaptureQueriesContext(connection) as idle:
        tick()
    queries = len(idle)
    shop.leave()
    with CaptureQueriesContext(connection) as waiting:
        assert not wakes()
    assert len(waiting) == queries

    shop.clock.shift(HOUR)
    assert wakes()
    shop.hub.api("POST", "/sequences/cart/pause")
    assert not wakes()


def test_an_event_whose_first_step_is_due_wakes_a_worker(shop, published):
    shop.leave(1)
    assert published == []
    shop.leave(2, ago="1h")
    assert published == [SEQUENCES_TASK]


def test_a_restore_pauses_the_sequences_whose_steps_may_have_been_sent_since(shop):
    shop.sequence({"wait": "9h"}, FIRST, name="slow")
    shop.leave()
    output = io.StringIO()
    call_command("restored", f"--until={(timezone.now() + HOUR).isoformat()}", stdout=output)
    shop.after("9h")

    assert "Sequences paused: cart\n" in output.getvalue()
    assert [(run["sequence"], run["step"]) for run in shop.runs()] == [("cart", 0), ("slow", 2)]
