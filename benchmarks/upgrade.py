"""`notifyhub migrate` on databases of version 0.1.0, with a long log and with a short one."""

import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

import psycopg2

from benchmarks.checkout import ROOT
from benchmarks.figures import Figures, Invalid
from benchmarks.rig import Rig
from notifyhub.local import programs
from notifyhub.local.state import inherited_env

Cursor = psycopg2.extensions.cursor

SAVED = ROOT / "tests/compatibility/halfway.sql"  # written by that version; its rows are copied
LONG, SHORT, UNFINISHED = 10_000_000, 100_000, 100_000
ID = "('019000000000700080000000' || lpad(to_hex(n), 8, '0'))::uuid"
NOTIFICATION = "(SELECT id FROM delivery_notification WHERE idempotency_key = 'push' LIMIT 1)"
DELIVERY = f"(SELECT id FROM delivery_delivery WHERE notification_id = {NOTIFICATION})"
PAGES = "SELECT blks_hit + blks_read FROM pg_stat_database WHERE datname = current_database()"


class Migrated(NamedTuple):
    seconds: float
    pages: int  # that PostgreSQL asked for, whether cached or not
    gigabytes: float


def measure(rig: Rig) -> Figures:
    """Each is migrated once, since filling the long one takes minutes."""
    unfinished = rig.scaled(UNFINISHED)
    fixed = _migrate(rig, "empty", 0, 0)
    figures: dict[str, object] = {"with next to no rows, s": fixed.seconds}
    for name, size in (("short", rig.scaled(SHORT)), ("long", rig.scaled(LONG))):
        found = _migrate(rig, name, size, unfinished)
        figures[f"{size:,} finished and {unfinished:,} unfinished"] = {
            "database, GB": found.gigabytes,
            "migrate, s": found.seconds,
            "an unfinished delivery, µs": 1e6 * (found.seconds - fixed.seconds) / unfinished,
            "pages for one": (found.pages - fixed.pages) / unfinished,
        }
    return figures


def _migrate(rig: Rig, name: str, finished: int, unfinished: int) -> Migrated:
    server = rig.stack.env["DATABASE_URL"]
    url = urlsplit(server)._replace(path=f"/{name}").geturl()
    with _session(server) as cursor:
        cursor.execute(f"CREATE DATABASE {name}")
    load = [str(programs.postgres_folder() / "psql"), "-Xq", "--set=ON_ERROR_STOP=1", f"-f{SAVED}"]
    subprocess.run([*load, url], check=True, stdout=subprocess.DEVNULL)
    with _session(url) as cursor:
        _fill(cursor, finished, unfinished)
        size = _value(cursor, "SELECT pg_database_size(current_database())")
    pages = _pages_so_far(url)
    env = inherited_env() | rig.stack.env | {"DATABASE_URL": url}
    began = time.monotonic()
    subprocess.run([sys.executable, "-m", "notifyhub", "migrate", "-v0"], env=env, check=True)
    migrated = Migrated(time.monotonic() - began, _pages_so_far(url) - pages, size / 1e9)
    with _session(url) as cursor:
        moved = _value(cursor, "SELECT count(*) FROM queue_delivery WHERE reason = 'send_at'")
    if moved != unfinished:
        raise Invalid(f"{moved} of {unfinished} unfinished deliveries reached the queue.")
    return migrated


def _fill(cursor: Cursor, finished: int, unfinished: int) -> None:
    """Each delivery has a notification and an event. A tenth have a cap's use and an inbox row."""
    everything, old = finished + unfinished, f"n < {finished}"
    standing = {
        "status": f"CASE WHEN {old} THEN 'sent' ELSE 'scheduled' END",
        "reason": f"CASE WHEN {old} THEN '' ELSE 'send_at' END",
        "message_id": "''",
    }
    cursor.execute("SET maintenance_work_mem = '1GB'; SET max_parallel_maintenance_workers = 0")
    own = {"id": ID, "delivery_id": ID} | standing
    _copy(cursor, "delivery_event", f"delivery_id = {DELIVERY}", own, everything)
    own = {"id": ID, "notification_id": ID, "content": "NULL"} | standing
    _copy(cursor, "delivery_delivery", f"id = {DELIVERY}", own, everything)
    own = {"id": ID, "key_hash": ID, "recipient_id": "n / 10"}
    _copy(cursor, "delivery_notification", f"id = {NOTIFICATION}", own, everything)
    _copy(cursor, "delivery_capuse", "true", {"delivery_id": ID}, finished // 10)
    _copy(cursor, "inbox_message", "true", {"id": ID, "seq": "100 + n"}, finished // 10)
    cursor.execute("ANALYZE")
    cursor.execute("CHECKPOINT")


def _copy(cursor: Cursor, table: str, which: str, own: Mapping[str, str], count: int) -> None:
    """Copies of one row, with the SQL in `own` for the columns that differ."""
    cursor.execute(f"SELECT * FROM {table} LIMIT 0")
    values = ", ".join(own.get(c.name, f'model."{c.name}"') for c in cursor.description or ())
    cursor.execute(
        "SELECT indexrelid::regclass, pg_get_indexdef(indexrelid) FROM pg_index"
        " WHERE indrelid = %s::regclass AND NOT indisunique",
        [table],
    )
    indexes = dict(cursor.fetchall())  # cheaper to build afterwards
    # Full pages take half of the disk, and a vacuum would run into the measurement.
    cursor.execute(
        f"ALTER TABLE {table} SET (fillfactor = 100, autovacuum_enabled = off);"
        f"DROP INDEX {', '.join(indexes)};"
        f"INSERT INTO {table} SELECT {values}"
        f" FROM (SELECT * FROM {table} WHERE {which} LIMIT 1) AS model,"
        f" (SELECT generate_series(0, {count - 1})) AS numbers (n);"
        f"{';'.join(indexes.values())}"
    )


def _pages_so_far(url: str) -> int:
    """A session reports its last reads as it ends, so this waits for the others to go."""
    others = (
        "SELECT count(*) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )
    with _session(url) as cursor:
        while _value(cursor, others):
            time.sleep(0.05)
        return _value(cursor, PAGES)


def _value(cursor: Cursor, query: str) -> int:
    cursor.execute(query)
    [(value,)] = cursor.fetchall()
    return int(value)


@contextmanager
def _session(url: str) -> Iterator[Cursor]:
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        yield connection.cursor()
