import os
import secrets
from contextlib import closing, contextmanager

import psycopg2
import pytest
import requests
from django.db import close_old_connections, connection
from django.db.migrations.recorder import MigrationRecorder
from standardwebhooks import Webhook

from notifyhub.catalog import STARTER
from notifyhub.core import broker
from notifyhub.local.ports import free_port, is_listening
from notifyhub.monitoring import readiness, watcher
from notifyhub.monitoring.watcher import Watcher
from tests.monitoring.conftest import SECRET
from tests.support.processes import notifyhub, running
from tests.support.servers import POSTGRES
from tests.support.small_disk import small_disk_postgres
from tests.support.waiting import wait_for

STARTED = ("started", "database_unavailable", None)
CLEARED = ("cleared", "database_unavailable", None)
POST = {"type": "order", "idempotency_key": "k", "to": {"email": "kim@example.com"}}


def execute(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


@contextmanager
def database_altered(change, back):
    name = connection.settings_dict["NAME"]
    with closing(psycopg2.connect(POSTGRES.url)) as admin, admin.cursor() as cursor:
        admin.autocommit = True
        cursor.execute(f"ALTER DATABASE {name} {change}")
        connection.close()
        try:
            yield
        finally:
            cursor.execute(f"ALTER DATABASE {name} {back}")


def read_only():
    setting = "default_transaction_read_only"
    return database_altered(f"SET {setting} = on", f"RESET {setting}")


def unreachable():
    return database_altered("ALLOW_CONNECTIONS false", "ALLOW_CONNECTIONS true")


@contextmanager
def migrations_missing():
    execute("UPDATE django_migrations SET app = 'undone' WHERE app = 'delivery'")
    execute("ALTER TABLE queue_notification RENAME traceparent TO absent")
    try:
        yield
    finally:
        execute("ALTER TABLE queue_notification RENAME absent TO traceparent")
        execute("UPDATE django_migrations SET app = 'delivery' WHERE app = 'undone'")


FAULTS = pytest.mark.parametrize("fault", [read_only, unreachable, migrations_missing])


@FAULTS
def test_a_database_that_cannot_accept_is_not_ready_and_the_api_says_to_try_again(hub, fault):
    with fault():
        probe = hub.client.get("/readyz")
        assert (probe.status_code, probe.json()["database"]) == (503, fault.__name__)
        answer = hub.api("POST", "/notifications", POST)
        assert (answer.status_code, answer.json()["code"]) == (503, "unavailable")
        assert hub.client.get("/healthz").status_code == 200
    close_old_connections()  # as before each request
    assert hub.api("POST", "/notifications", POST).status_code == 202
    assert hub.client.get("/readyz").status_code == 200


def test_a_database_that_is_ahead_of_the_code_is_ready(db, client):
    MigrationRecorder(connection).record_applied("delivery", "9999_of_the_next_release")
    assert client.get("/readyz").status_code == 200


def test_a_ban_on_temporary_files_is_not_a_full_disk(db):
    execute("SET LOCAL temp_file_limit = 0")
    assert not readiness.is_disk_full()


def test_probes_share_one_check_of_the_disk(db, client, django_assert_num_queries, monkeypatch):
    client.get("/readyz")
    monkeypatch.setattr(readiness, "DISK_CHECK_EVERY", float("inf"))
    with django_assert_num_queries(2):
        assert client.get("/readyz").status_code == 200


@FAULTS
def test_every_destination_is_told_once_and_then_that_it_has_cleared(hub, watching, fault):
    watching.configure(email="ops@example.com")
    with fault():
        assert watching.after(5, beat=False) == []
        for _ in range(3):
            assert watching.after(10, beat=False) == [STARTED]
    assert watching.after(5) == [STARTED]
    assert watching.after(30) == watching.after(30) == [STARTED, CLEARED]
    assert [message.subject for message in hub.sandbox.messages()] == [
        "[NotifyHub alert] The database cannot take notifications",
        "[NotifyHub cleared] The database cannot take notifications",
    ]


def test_a_short_fault_is_no_alert(watching):
    for _ in range(3):
        with unreachable():
            watching.after(8, beat=False)
        assert watching.after(8) == []


def take_turns(watching, watchers, seconds):
    watching.clock.shift(seconds)
    for each in watchers:
        each.look(watching.config)
        each.report_database(watching.config)
    return watching.told()


def test_many_web_processes_tell_once_even_if_redis_is_flushed(watching, redis_client):
    watchers = [Watcher() for _ in range(3)]
    with read_only():
        take_turns(watching, watchers, 0)
        assert take_turns(watching, watchers, 10) == [STARTED]
        redis_client.flushall()
        assert take_turns(watching, watchers, 10) == [STARTED]
    assert take_turns(watching, watchers, 30) == [STARTED, CLEARED]
    assert take_turns(watching, watchers, 5) == [STARTED, CLEARED]


def test_a_process_that_starts_later_clears_the_alert_of_one_that_has_gone(watching):
    watching.configure(database_after="0s")
    with read_only():
        assert take_turns(watching, [Watcher()], 0) == [STARTED]
    assert take_turns(watching, [Watcher()], 30) == [STARTED, CLEARED]


def test_it_stays_open_while_one_process_still_has_the_fault(watching):
    watching.configure(database_after="0s", beat_after="1h")
    cut_off, healthy = Watcher(), Watcher()
    for _ in range(3):
        with unreachable():
            take_turns(watching, [cut_off], 20)
        assert take_turns(watching, [healthy], 0) == [STARTED]


def test_it_is_told_without_redis_too(watching, redis_client, monkeypatch):
    monkeypatch.setattr(broker, "_skip_until", 0.0)  # so that the next test finds Redis again
    watching.configure(database_after="0s")
    redis_client.client_pause(60_000, all=False)
    try:
        with unreachable():
            assert watching.after(5, beat=False) == watching.after(5, beat=False) == [STARTED]
        assert watching.after(30) == [STARTED, CLEARED]
    finally:
        redis_client.client_unpause()


def test_a_destination_that_was_down_hears_of_it_later_and_in_order(watching, receiver):
    watching.configure(database_after="0s")
    receiver.status = 503
    with read_only():
        watching.after(5, beat=False)
    watching.after(30)
    receiver.status = 200
    assert watching.after(60) == [STARTED, CLEARED]


def test_a_server_that_never_answers_counts_as_unreachable(watching, receiver, monkeypatch):
    watching.configure(database_after="0s")
    monkeypatch.setattr(watcher, "LONGEST_SILENCE", 0)
    Watcher().report_database(watching.config)  # its other thread has not come back
    [event] = receiver.taken()
    assert event["data"]["detail"] == "PostgreSQL does not answer."


def test_a_disk_that_is_really_full(tmp_path, receiver, redis_client):
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def probe():
        return requests.get(f"{url}/readyz", timeout=30).json().get("database", "ok")

    def post(key):
        body = {"type": "order_shipped", "user_id": "7", "user": {"email": "kim@example.com"}}
        data = {"order_id": "1", "tracking_url": f"https://example.com/{secrets.token_hex(9000)}"}
        body |= {"idempotency_key": key, "data": data}
        headers = {"Authorization": f"Bearer {api_key}"}
        return requests.post(f"{url}/api/v1/notifications", json=body, headers=headers, timeout=30)

    with small_disk_postgres() as postgres:
        env = {name: os.environ[name] for name in ("REDIS_URL", "NOTIFYHUB_SECRET_KEY")} | {
            "DATABASE_URL": postgres.url,
            "NOTIFYHUB_ALERT_WEBHOOK_URL": receiver.url,
            "NOTIFYHUB_ALERT_WEBHOOK_SECRET": SECRET,
            "NOTIFYHUB_ALERT_DATABASE_AFTER": "0s",
            "NOTIFYHUB_ALERT_CLEAR_AFTER": "0s",
            "NOTIFYHUB_ALERT_BEAT_AFTER": "1h",
            "NOTIFYHUB_ALERT_STALL_AFTER": "1h",
        }
        for command in (["migrate"], ["catalog", "apply", STARTER], ["keys", "create", "shop"]):
            ran = notifyhub(*command, cwd=tmp_path, **env)
            assert ran.returncode == 0, ran.stderr
        api_key = ran.stdout.strip()
        with running("serve", f"--port={port}", env=env):
            wait_for(lambda: is_listening(port), timeout=120, what="the web process")
            assert probe() == "ok"
            postgres.fill()
            wait_for(lambda: probe() == "disk_full")
            assert post("first").status_code == 503
            wait_for(receiver.taken, timeout=60)
            postgres.free()
            wait_for(lambda: probe() == "ok")
            assert post("first").status_code == 202
            wait_for(lambda: len(receiver.taken()) > 1, timeout=60)

    start, end = (Webhook(SECRET).verify(body, headers) for _, headers, body in receiver.requests)
    assert (start["type"], end["type"]) == ("alert.started", "alert.cleared")
    assert start["data"]["detail"] == "PostgreSQL's disk is full."
    assert start["data"]["id"] == end["data"]["id"]
