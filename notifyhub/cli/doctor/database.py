"""Checks of PostgreSQL, its migrations, the catalog and beat's heartbeat."""

import math
from collections.abc import Iterator
from datetime import timedelta

from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from notifyhub.catalog.current import current_catalog
from notifyhub.cli.doctor.findings import Finding, Level, failed, first_line, ok, warning
from notifyhub.delivery.queue import session_settings
from notifyhub.monitoring.models import Heartbeat
from notifyhub.monitoring.readiness import is_disk_full
from notifyhub.privacy.log_retention import locks_to_read_all
from notifyhub.privacy.periods import periods_at

OLDEST_VERSION = 15
MOST_SKEW = timedelta(seconds=2)
BEAT_LATE_AFTER = timedelta(seconds=30)  # six of its heartbeats
# The lock table is shared. It should let one connection in so many read the whole log at once.
CONNECTIONS_PER_READER = 5
LOCKS = "max_locks_per_transaction"
SERVER = """
    SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
        pg_is_in_recovery() OR current_setting('transaction_read_only')::bool, clock_timestamp()
"""


def check_database() -> Iterator[Finding]:
    try:
        yield from _server()
        yield (migrations := _migrations())
        if migrations.level != Level.FAILED:
            yield from _settings()
            yield from _locks()
            yield _catalog()
            yield _beat()
    except Error as error:
        fix = "Check DATABASE_URL, and that the server runs and lets this host and role in."
        yield failed("database", first_line(error), fix)


def _server() -> Iterator[Finding]:
    with connection.cursor() as cursor:
        before = timezone.now()
        cursor.execute(SERVER)
        [(version, encoding, read_only, clock)] = cursor.fetchall()
    skew = max(before - clock, clock - timezone.now())
    if version < OLDEST_VERSION:
        fix = f"Upgrade to PostgreSQL {OLDEST_VERSION} or later."
        yield failed("database", f"PostgreSQL {version} is too old.", fix)
    elif read_only:
        yield failed("database", "It is read-only.", "Point DATABASE_URL at the primary.")
    elif encoding != "UTF8":
        fix = "Create the database with ENCODING 'UTF8'."
        yield failed("database", f"Its encoding is {encoding}.", fix)
    elif is_disk_full():
        fix = "Give it more room, then shorten the retention periods."
        yield failed("database", "Its disk is full.", fix)
    else:
        over = " over TLS" if connection.connection.info.ssl_in_use else ""
        yield ok("database", f"PostgreSQL {version} answers{over}.")
    if skew > MOST_SKEW:
        detail = f"This host and the database differ by {skew.total_seconds():.0f} s."
        yield warning("clock", detail, "Run NTP on every host: leases are compared across them.")


def _migrations() -> Finding:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if waiting := executor.migration_plan(loader.graph.leaf_nodes()):
        detail = f"{len(waiting)} not applied, starting with {waiting[0][0]}."
        return failed("migrations", detail, "Run `notifyhub migrate`.")
    replaced = {key for squashed in loader.replacements.values() for key in squashed.replaces}
    if unknown := sorted(loader.applied_migrations.keys() - loader.disk_migrations - replaced):
        detail = f"The database has {'.'.join(unknown[0])}, which this version does not know."
        return warning("migrations", detail, "Upgrade NotifyHub on this host.")
    return ok("migrations", "All are applied.")


def _settings() -> Iterator[Finding]:
    for name in ("fsync", "synchronous_commit"):
        if _shown(name) == "off":
            detail = f"{name} is off, so a crash can lose messages that were accepted."
            yield warning("database", detail, f"Set {name} = on in postgresql.conf.")
    for name, unset in (("idle_in_transaction_session_timeout", "0"), ("jit", "on")):
        if _shown(name) == unset:
            detail = f"{name} is {unset}, and should be {session_settings.SETTINGS[name]}."
            fix = "Run `notifyhub migrate` as this role, then restart its processes and PgBouncer."
            yield warning("database", detail, fix)


def _locks() -> Iterator[Finding]:
    locks, allowed = locks_to_read_all(periods_at(timezone.now())), _shown(LOCKS)
    if int(allowed) * CONNECTIONS_PER_READER < locks:
        enough = 2 ** math.ceil(math.log2(locks / CONNECTIONS_PER_READER))
        detail = (
            f"{LOCKS} is {allowed}. With these retention periods a search of the whole log takes "
            f"{locks:,} locks, so a few at once can fail with 'out of shared memory'."
        )
        fix = f"Set {LOCKS} = {enough} and restart PostgreSQL, any replica first."
        yield warning("database locks", detail, fix)


def _shown(name: str) -> str:
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting(%s)", [name])
        return str(cursor.fetchall()[0][0])


def _catalog() -> Finding:
    catalog = current_catalog(fresh=True)
    if catalog.broken:
        detail = f"These types cannot be read: {', '.join(sorted(catalog.broken))}."
        return failed("catalog", detail, "Apply them again: `notifyhub catalog apply FILE`.")
    if not catalog.types:
        return warning("catalog", "It has no types.", "Run `notifyhub catalog apply FILE`.")
    return ok("catalog", f"Types: {len(catalog.types)}.")


def _beat() -> Finding:
    fix = "Run one `notifyhub beat`. Its tasks also need Redis and the control worker."
    if not (last := Heartbeat.objects.values_list("at", flat=True).first()):
        return failed("beat", "No scheduled task has ever run.", fix)
    silence = max(timezone.now() - last, timedelta())
    detail = f"Its heartbeat last ran {silence.total_seconds():,.0f} s ago."
    return failed("beat", detail, fix) if silence > BEAT_LATE_AFTER else ok("beat", detail)
