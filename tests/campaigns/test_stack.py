"""Campaigns with beat and the workers really running."""

import hashlib
import signal
from collections import Counter
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import psycopg2
import pytest
import redis

from notifyhub.local.demo.api import Api
from notifyhub.local.sandbox.client import SandboxClient
from tests.support.waiting import wait_for

ENTRIES = "django_celery_beat_periodictask"
TELL_BEAT = "UPDATE django_celery_beat_periodictasks SET last_update = now()"


class Live:
    """One campaign on the shared stack, to users of its own."""

    def __init__(self, stack, name, users, **fields):
        self.api = Api(stack.url, stack.api_key)
        self.sandbox = SandboxClient(stack.sandbox_url)
        self.tokens = {
            f"{name}-{n}": "00" + hashlib.sha256(f"{name}-{n}".encode()).hexdigest()[2:]
            for n in range(users)
        }
        people = [
            {"id": id, "attributes": {"group": name}, "devices": [{"platform": "apns", "token": t}]}
            for id, t in self.tokens.items()
        ]
        self.api.call("POST", "/users/batch", {"users": people})
        audience = {"where": [{"field": "attributes.group", "op": "eq", "value": name}]}
        body = {"name": name, "type": "promo", "data": {"headline": name}, "audience": audience}
        self.id = self.api.call("POST", "/campaigns", body | fields)["id"]

    def call(self, method, action="", body=None):
        return self.api.call(method, f"/campaigns/{self.id}{action}", body)

    def received(self):
        ours = set(self.tokens.values())
        return Counter(m.to for m in self.sandbox.messages("apns") if m.to in ours)

    def wait_until_all_have_one(self, status):
        def over():
            shown = self.call("GET")
            return shown["status"] == status and shown["counts"]["sent"] == len(self.tokens)

        wait_for(over, timeout=90, what=f"a {status} campaign")
        assert self.received() == dict.fromkeys(self.tokens.values(), 1)


@pytest.fixture
def sql(stack):
    with closing(psycopg2.connect(stack.env["DATABASE_URL"])) as connection:
        connection.autocommit = True

        def sql(statement, *parameters):
            with connection.cursor() as cursor:
                cursor.execute(statement, parameters)

        yield sql


@contextmanager
def no_catching_up(sql):
    """No tick calls the pacer, so that only a campaign's own entry can start it."""
    switch = f"UPDATE {ENTRIES} SET enabled = %s WHERE name = 'tick'; {TELL_BEAT}"
    sql(switch, False)
    try:
        yield
    finally:
        sql(switch, True)


def test_beat_fires_a_crontab_entry_and_a_clocked_one(stack, sql):
    due = datetime.now(UTC).replace(second=0, microsecond=0)
    cron = {"cron": f"{due.minute} {due.hour} * * *", "timezone": "UTC"}
    with no_catching_up(sql):
        daily, once = Live(stack, "daily", 3, schedule=cron), Live(stack, "once", 3)
        daily.call("POST", "/launch")
        sql(  # as if it had been launched just before this minute
            f"""UPDATE campaigns_campaign SET next_run_at = %s WHERE name = 'daily';
            UPDATE {ENTRIES} SET last_run_at = %s WHERE description = 'daily'; {TELL_BEAT}""",
            due,
            due - timedelta(seconds=1),
        )
        wait_for(lambda: len(daily.received()) == 3, timeout=90)
        at = datetime.now(UTC) + timedelta(seconds=4)
        once.call("PATCH", body={"schedule": {"at": at.isoformat()}})
        assert once.call("POST", "/launch")["status"] == "scheduled"
        wait_for(lambda: len(once.received()) == 3, timeout=90)

    once.wait_until_all_have_one("finished")
    daily.wait_until_all_have_one("scheduled")
    assert min(m.at for m in once.sandbox.messages() if m.title == "once") >= at
    daily.call("POST", "/cancel")


def test_a_throttled_run_outlives_a_pause_killed_processes_and_a_flushed_redis(stack):
    live = Live(stack, "hardy", 100, rate="20/s")
    live.call("POST", "/launch")
    wait_for(lambda: len(live.received()) >= 10)
    for name in ("control", "background", "beat"):
        stack.signal(name, signal.SIGKILL, children=True)
    with redis.Redis.from_url(stack.env["REDIS_URL"]) as client:
        client.flushall()
    wait_for(lambda: len(live.received()) >= 40, timeout=90)

    live.call("POST", "/pause")
    wait_for(lambda: not live.call("GET")["counts"]["sending"])
    stack.stop("push.bulk")
    before = live.received()
    stack.start("push.bulk", "control", "background", "beat")
    paused = live.call("GET")
    assert (paused["status"], paused["counts"]["sent"]) == ("paused", len(before))
    assert len(before) < 100
    live.call("PATCH", body={"rate": None})
    for _ in range(2):
        live.call("POST", "/resume")

    live.wait_until_all_have_one("finished")
