"""The migration itself: what it reads, what an interruption leaves, and whom it keeps out."""

import json
import re

import pytest
from django.core.management import call_command
from django.db import DatabaseError, Error, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from notifyhub.core.ids import new_id
from notifyhub.delivery.receipts import hook_uptime
from tests.compatibility.saved import HALFWAY, MOVED, SECRET_KEY, opened, rows
from tests.support.dumps import database_url, postgres_tool

COPIES = 2000
NEW_ID = "md5(n::text)::uuid"
# Each table that grows with the log: a finished row of it, and what differs in each copy.
GROWING = {
    "delivery_notification": (
        "idempotency_key = 'push'",
        f"'id', {NEW_ID}, 'key_hash', {NEW_ID}",
    ),
    "delivery_delivery": ("status = 'failed'", f"'id', {NEW_ID}, 'notification_id', {NEW_ID}"),
    "delivery_event": ("status = 'sent'", f"'id', {NEW_ID}, 'delivery_id', {NEW_ID}"),
    "delivery_capuse": ("true", f"'delivery_id', {NEW_ID}"),
    "delivery_digest": ("true", f"'id', {NEW_ID}, 'count', 1"),
    "inbox_message": ("true", f"'id', {NEW_ID}, 'seq', 100 + n"),
    "warehouse_entry": ("true", "'id', 1000 + n, 'position', n"),
}
# The saved database has no rows in these, so any scan of them is looked for.
ALSO_GROWING = ("callbacks_entry", "delivery_attachment", "privacy_holdover")
KEDA = """
    SELECT count(*) FROM (SELECT FROM delivery_delivery
    WHERE queue = 'push.high' AND lane IN (0, 1, 2)
    AND status IN ('scheduled', 'queued') AND due_at <= now() LIMIT 5000) AS due
"""


def dump():
    """Without the sequences' values, which no rollback takes back, or pg_dump's random key."""
    text = postgres_tool("pg_dump", database_url(), text=True)
    return re.sub(r"(?m)^(SELECT pg_catalog.setval|\\(un)?restrict).*", "", text)


def test_migrating_reads_no_table_that_grows_with_the_log(transactional_db):
    with opened(HALFWAY):
        for table, (which, own) in GROWING.items():
            rows(
                f"INSERT INTO {table} SELECT copy.* FROM generate_series(1, {COPIES}) AS n,"
                f" (SELECT whole FROM {table} AS whole WHERE {which} LIMIT 1) AS model,"
                f" jsonb_populate_record(whole, jsonb_build_object({own})) AS copy"
            )
        rows("ANALYZE")
        names = dict(rows("SELECT relid, relname FROM pg_stat_user_tables"))
        connection.close()  # a new session has counted nothing yet

        with transaction.atomic():
            call_command("migrate", verbosity=0)
            counted = rows(
                "SELECT relid, seq_scan, seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables"
            )

    reads = {names[id]: (scans, read) for id, scans, read in counted if id in names}
    assert [table for table in (*GROWING, *ALSO_GROWING) if reads[table][0]] == []
    assert 0 < sum(reads[table][1] for table in GROWING) < COPIES / 10


def test_the_first_releases_autoscaler_keeps_its_columns_and_its_grant(transactional_db):
    columns = "queue, lane, status, due_at, run_id"
    with opened(HALFWAY), transaction.atomic():
        rows(f"CREATE ROLE keda; GRANT SELECT ({columns}) ON delivery_delivery TO keda")
        waiting = f"SELECT {columns} FROM delivery_delivery WHERE status = 'queued'"
        before = rows(waiting)
        call_command("migrate", verbosity=0)
        rows("SET LOCAL ROLE keda")
        after = rows(waiting)
        transaction.set_rollback(True)

    assert before
    assert sorted(after, key=str) == sorted(before, key=str)


def test_an_interrupted_migration_changes_nothing_and_can_be_run_again(hub, settings):
    """It is one transaction, so a kill at any step is like a kill at the last."""
    settings.SECRET_KEY = SECRET_KEY
    hub.key = json.loads(HALFWAY.with_suffix(".json").read_text())["key"]
    body = {"type": "order", "user_id": "kim", "idempotency_key": "new", "data": {"text": "hi"}}
    unrecorded, transactions = set(MigrationLoader(None).graph.nodes), set()

    def kill_at_the_last_record(execute, query, parameters, many, context):
        result = execute(query, parameters, many, context)
        if str(query).startswith('INSERT INTO "django_migrations"'):
            transactions.update(rows("SELECT txid_current()"))
            unrecorded.remove(tuple(parameters[:2]))
            if not unrecorded:
                rows("SELECT pg_terminate_backend(pg_backend_pid())")
        return result

    with opened(HALFWAY):
        before = dump()
        unrecorded -= set(rows("SELECT app, name FROM django_migrations"))
        with pytest.raises(Error), connection.execute_wrapper(kill_at_the_last_record):
            call_command("migrate", verbosity=0)
        connection.close()

        assert (unrecorded, len(transactions)) == (set(), 1)
        assert dump() == before
        assert hub.client.get("/readyz").json()["database"] == "migrations_missing"
        assert hub.api("POST", "/notifications", body).status_code == 503
        for work in (hub.drain, hub.archive, lambda: hook_uptime.report(None)):
            with pytest.raises(DatabaseError, match="does not exist"):
                work()

        call_command("migrate", verbosity=0)

        assert hub.client.get("/readyz").status_code == 200
        assert hub.send("order", {"id": "kim"}, "push")["status"] == "sent"


def test_the_models_of_the_first_release_can_neither_read_nor_write_messages(hub):
    """So its processes accept, send, store, erase and count nothing, nor say that hooks are up."""
    hub.post("order", hub.user(), "push")
    first = [(app, "0001_initial") for app in ("delivery", "campaigns")]
    apps = MigrationLoader(None).project_state(first).apps
    models = [apps.get_model("delivery", name) for name in (*MOVED, "HookUptime")]

    for model in (*models, apps.get_model("campaigns", "Expansion")):
        with pytest.raises(DatabaseError, match="does not exist"):
            list(model.objects.all())
    runs = apps.get_model("delivery", "Run").objects
    with pytest.raises(DatabaseError, match="not-null"):
        runs.create(campaign_id=new_id(), occurrence=timezone.now(), type="news")
    for change in ("UPDATE delivery_delivery SET lane = 0", "DELETE FROM delivery_delivery"):
        with pytest.raises(DatabaseError, match=r"cannot (update|delete from) view"):
            rows(change)
    assert rows(KEDA) == [(1,)]
