import base64
import json
import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx
import psycopg2
import pytest
import redis

from tests.support.waiting import wait_for

pytestmark = pytest.mark.stack

PRODUCERS_SPAN = "00f067aa0ba902b7"


def new_trace():
    trace_id = secrets.token_hex(16)
    return trace_id, f"00-{trace_id}-{PRODUCERS_SPAN}-01"


def chain(live, trace_id, delivery):
    """The span that sent this delivery, and its ancestors, eldest first."""

    def found():
        spans = {span.span_id.hex(): span for span in live.collector.spans(trace_id)}
        mine = [
            s for s in spans.values() if facts(s).get("notifyhub.delivery_id") == delivery["id"]
        ]
        line = [span for span in mine if span.name.startswith("send ")]
        while line and (parent := line[0].parent_span_id.hex()) != PRODUCERS_SPAN:
            line = [spans[parent], *line] if parent in spans else []
        return line

    return wait_for(found, what="spans from the producer's to the vendor's answer")


def facts(span):
    return {pair.key: pair.value.string_value for pair in span.attributes}


def test_one_trace_runs_from_the_producer_to_the_vendors_id_and_logs_carry_it(live):
    trace_id, parent = new_trace()
    event = live.event("order", live.user(), "email")

    reply = live.http.post("/notifications", json=event, headers={"traceparent": parent})

    delivery = live.settled(reply.json()["id"])
    request, queued, sent = chain(live, trace_id, delivery)
    assert request.name.startswith("POST /api/v1/")
    assert (queued.name, sent.name) == ("queue email.high", "send email")
    assert facts(sent)["notifyhub.message_id"] == live.sandbox.messages()[0].message_id
    [line] = [line for line in live.stack.log("email.high").splitlines() if trace_id in line]
    assert json.loads(line).items() >= {
        ("span_id", sent.span_id.hex()),
        ("delivery_id", delivery["id"]),
        ("message_id", live.sandbox.messages()[0].message_id),
    }


def test_each_item_of_a_batch_keeps_its_trace_and_a_broken_one_costs_nothing(live):
    (shared, header), (own, parent) = new_trace(), new_trace()
    user = live.user()
    events = [live.event("order", user, "push", traceparent=p) for p in (None, parent, "00-oops")]

    reply = live.http.post(
        "/notifications/batch", json={"notifications": events}, headers={"traceparent": header}
    )

    deliveries = [live.settled(result["id"]) for result in reply.json()["results"]]
    lengths = [
        len(chain(live, *pair)) for pair in zip((shared, own, shared), deliveries, strict=True)
    ]
    assert lengths == [3, 2, 3]


@contextmanager
def redis_traffic(url):
    """Every command that Redis was given, and the task messages in them, decoded."""
    heard, last = [], secrets.token_hex(8)
    with redis.Redis.from_url(url) as client, client.monitor() as monitor:

        def listen():
            while last not in (command := monitor.next_command()["command"]):
                bodies = re.findall(r'"body": "([\w+/=]+)"', command)
                heard.extend([command, *(base64.b64decode(body).decode() for body in bodies)])

        with ThreadPoolExecutor(1) as thread:
            listening = thread.submit(listen)
            try:
                yield heard
            finally:
                client.echo(last)
            listening.result(30)


def test_nothing_planted_reaches_logs_tasks_metrics_or_traces(live):
    planted = {
        "body": "planted-body",
        "code": "planted-code",
        "email": "planted.address@example.com",
        "phone": "2025550188",
        "device": "fade" * 16,
        "api key": live.stack.api_key,
        "secret key": live.stack.env["NOTIFYHUB_SECRET_KEY"],
        "sendgrid key": live.sandbox.options("sendgrid")["api_key"],
        "twilio token": live.sandbox.options("twilio")["auth_token"],
        "database password": urlsplit(live.stack.env["DATABASE_URL"]).password,
    }
    trace_id, parent = new_trace()
    with redis_traffic(live.stack.env["REDIS_URL"]) as tasks:
        delivery = exercise(live, planted, parent)
    chain(live, trace_id, delivery)

    places = {name: live.stack.log(name) for name in live.stack.names if name != "postgres"}
    places["tasks"] = "\n".join(tasks)
    places["traces"] = b"".join(live.collector.bodies).decode("latin-1")
    places["metrics"] = wait_for(lambda: summed_up(live), timeout=90, what="the error in /metrics")
    assert delivery["id"] in places["tasks"]
    assert "CheckViolation" in places["web"] or "IntegrityError" in places["web"]
    leaks = [(what, where) for what, v in planted.items() for where, t in places.items() if v in t]
    assert leaks == []


def summed_up(live):
    text = live.http.get(f"{live.stack.url}/metrics").text
    return "http_400" in text and text


def exercise(live, planted, parent):
    """Sends, vendors' errors that quote the message, signed links, and a crash in a request."""
    live.sandbox.set_public_url(live.stack.url)
    device = {"platform": "apns", "token": planted["device"]}
    person = {"email": planted["email"], "phone": f"+1{planted['phone']}", "devices": [device]}
    user = live.http.put("/users/planted", json=person).json()
    quoting = {"field": "content", "message": f"{planted['email']} cannot get {planted['body']}"}
    live.sandbox.fail("sendgrid", status=400, body={"errors": [quoting]})
    live.sandbox.fail("apns", mode="drop")
    for type, text in (("order", planted["body"]), ("code", planted["code"])):
        for channel in ("push", "email", "sms"):
            id = live.post(type, user, channel, data={"text": text}, traceparent=parent)
            delivery = live.settled(id)
    wait_for(lambda: live.delivery(id)["status"] == "delivered", what="a receipt")

    session = live.http.post("/users/planted/token", json={}).json()
    planted["user's token"] = session["token"]
    planted["signed link"] = session["preferences_url"].rpartition("/")[2]
    assert httpx.get(session["preferences_url"], trust_env=False).status_code == 200
    bearer = {"Authorization": f"Bearer {session['token']}"}
    assert live.http.get("/me/inbox", headers=bearer).status_code == 200
    assert live.http.delete(f"/users/nobody/devices/{planted['device']}").status_code == 404

    database = psycopg2.connect(live.stack.env["DATABASE_URL"])
    database.autocommit = True
    table = "ALTER TABLE queue_notification"
    # PostgreSQL's error quotes the whole row.
    database.cursor().execute(f"{table} ADD CONSTRAINT broken CHECK (false) NOT VALID")
    try:
        event = live.event("order", user, "push", data={"text": planted["body"]})
        assert live.http.post("/notifications", json=event).status_code == 500
    finally:
        database.cursor().execute(f"{table} DROP CONSTRAINT broken")
        database.close()
    return delivery
