import json
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from celery import Celery

from tests.support.waiting import wait_for
from tests.workers.conftest import SMS_RATE

pytestmark = pytest.mark.stack


def in_parallel(call, arguments):
    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(call, arguments))


def test_celerys_retry_alone_carries_a_message_through_failures(live):
    live.stack.stop("beat")
    try:
        live.sandbox.fail("apns", error="ServiceUnavailable", times=2)
        delivery = live.settled(live.post("order", live.user(), "push"))
    finally:
        live.stack.start("beat")

    assert [event["result"] for event in delivery["events"]] == ["retry", "retry", "accepted"]
    assert len(live.sandbox.messages()) == 1


def test_a_hanging_vendor_delays_no_other_channel(live):
    user = live.user()
    live.sandbox.outage("sendgrid", mode="hang")
    emails = [live.post("order", user, "email") for _ in range(5)]
    wait_for(lambda: len(live.sandbox.requests("sendgrid")) == 5)

    others = [live.settled(live.post("alert", user, channel)) for channel in ("push", "sms")]

    assert [delivery["status"] for delivery in others] == ["sent", "sent"]
    assert {live.delivery(id)["status"] for id in emails} == {"sending"}


def test_a_cap_of_two_lets_two_of_twenty_through_workers_on_two_queues(live):
    user = live.user()
    types = ["offer", "urgent_offer"] * 10 + ["alert"]

    ids = in_parallel(lambda type: live.post(type, user, "push"), types)

    assert [live.settled(id)["reason"] for id in ids].count("frequency_cap") == 18
    bodies = [message.body for message in live.sandbox.messages()]
    assert (len(bodies), bodies.count("alert")) == (3, 1)


def test_parallel_events_are_each_in_exactly_one_digest(live):
    user = live.user()

    ids = in_parallel(lambda _: live.post("liked", user, "push"), range(10))
    live.sandbox.wait_for(1, timeout=30)
    ids.append(live.post("liked", user, "push"))

    statuses = [live.settled(id)["status"] for id in ids]
    digests = [live.http.get(f"/notifications/{id}").json()["digest"]["id"] for id in ids]
    counts = sorted(int(message.body) for message in live.sandbox.messages())
    assert counts == sorted(digests.count(digest) for digest in set(digests))
    assert statuses.count("sent") == len(counts) >= 2


def test_a_rate_holds_across_workers_and_an_urgent_message_overtakes(live):
    user = live.user()
    events = [live.event("newsletter", user, "sms") for _ in range(60)]
    events += [live.event("order", user, "sms") for _ in range(20)]
    began = datetime.now(UTC)

    live.http.post("/notifications/batch", json={"notifications": events})
    live.post("alert", user, "sms")

    messages = live.sandbox.wait_for(81, "twilio", timeout=60)
    for count, message in enumerate(messages, 1):
        assert count <= SMS_RATE * (message.at - began).total_seconds() + 4  # the bucket's size
    assert [message.body for message in messages[-10:]] == ["Text: newsletter"] * 10


def test_what_is_accepted_while_redis_is_frozen_is_sent_when_it_thaws(live):
    user = live.user()
    live.stack.signal("redis", signal.SIGSTOP)
    try:
        ids = [live.post("order", user, "push") for _ in range(3)]
    finally:
        live.stack.signal("redis", signal.SIGCONT)

    assert [live.settled(id)["status"] for id in ids] == ["sent"] * 3
    assert len(live.sandbox.messages()) == 3


def test_send_at_survives_a_restart_of_redis_and_the_worker(live):
    live.stack.stop("push.high")
    send_at = datetime.now(UTC) + timedelta(seconds=2)
    id = live.post("order", live.user(), "push", send_at=send_at.isoformat())
    live.stack.stop("redis")
    live.stack.start("redis", "push.high")

    assert live.settled(id)["status"] == "sent"
    assert live.sandbox.messages()[0].at >= send_at


def test_the_real_server_takes_a_streamed_body_and_refuses_a_huge_one(live):
    body = json.dumps(live.event("order", live.user(), "push")).encode()
    headers = {"Content-Type": "application/json"}

    streamed = live.http.post("/notifications", content=iter([body[:9], body[9:]]), headers=headers)
    huge = live.http.post("/notifications", content=b" " * 11_000_000, headers=headers)

    assert live.settled(streamed.json()["id"])["status"] == "sent"
    assert (huge.status_code, huge.json()["code"]) == (413, "too_large")


def test_a_flooded_control_queue_still_finds_what_is_due(live):
    due = (datetime.now(UTC) + timedelta(seconds=2)).isoformat()
    with Celery(broker=live.stack.env["REDIS_URL"], set_as_current=False) as app:
        waiting = app.connection_for_write().default_channel.client
        live.stack.signal("control", signal.SIGSTOP, children=True)
        try:
            for _ in range(2):  # the first may answer the pop that the worker was waiting on
                app.send_task("notifyhub.monitoring.tasks.heartbeat", queue="control")
            waiting.lpush("control", *[waiting.lindex("control", 0)] * 50_000)
            id = live.post("order", live.user(), "push", send_at=due)
            live.stack.signal("control", signal.SIGCONT, children=True)

            assert live.settled(id)["status"] == "sent"
            assert waiting.llen("control") > 1000
        finally:
            waiting.delete("control")
            live.stack.signal("control", signal.SIGCONT, children=True)
