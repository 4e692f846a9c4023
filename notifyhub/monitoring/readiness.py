"""Whether PostgreSQL can take a notification. Finding out changes no row and takes no lock."""

import time
from collections.abc import Set
from enum import StrEnum
from functools import cache

from django.db import Error, connection, transaction
from django.db.migrations.loader import MigrationLoader
from psycopg2 import errors

DISK_CHECK_EVERY = 2.0  # seconds; anyone may call /readyz, and as often as they like
STATE = """
    SELECT current_setting('transaction_read_only')::bool, to_regclass('django_migrations')
"""
# The empty name stands for the database's default tablespace.
TABLESPACES = """
    SELECT '' UNION SELECT quote_ident(spcname) FROM pg_tablespace
    WHERE spcname NOT IN ('pg_default', 'pg_global') AND has_tablespace_privilege(oid, 'CREATE')
        AND oid IN (SELECT reltablespace FROM pg_class)
"""
# Rows can go into free space inside a table long after its disk has filled. So this needs a new
# file: a megabyte of rows does not fit in `work_mem`, and PostgreSQL keeps them in a temporary one.
SPILL = """
    SET LOCAL work_mem = '64kB'; SET LOCAL temp_tablespaces = %s;
    SELECT count(*) FROM unnest(array_fill(repeat('x', 8192), ARRAY[128]))
"""
NO_ROOM = (errors.DiskFull, errors.IoError, errors.InternalError_)  # the last: a quota

Key = tuple[str, str]
_disk_checked_at, _disk_full = float("-inf"), False


class Fault(StrEnum):
    UNREACHABLE = "unreachable"
    READ_ONLY = "read_only"
    MIGRATIONS_MISSING = "migrations_missing"
    DISK_FULL = "disk_full"


def database_fault() -> Fault | None:
    try:
        with connection.cursor() as cursor:
            cursor.execute(STATE)
            [(read_only, has_tables)] = cursor.fetchall()
        if read_only:
            fault = Fault.READ_ONLY
        elif not has_tables or _lacks_migrations():
            return Fault.MIGRATIONS_MISSING
        else:
            return Fault.DISK_FULL if _was_disk_full() else None
    except Error:
        fault = Fault.UNREACHABLE
    if not connection.in_atomic_block:
        connection.close()  # the next connection may lead to a new primary
    return fault


def is_disk_full() -> bool:
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(TABLESPACES)
            for (tablespace,) in cursor.fetchall():
                cursor.execute(SPILL, [tablespace])
            transaction.set_rollback(True)  # undo SET LOCAL inside an outer transaction too
    except Error as error:
        if isinstance(error.__cause__, errors.ConfigurationLimitExceeded):
            return False  # `temp_file_limit` forbids the file, which says nothing of the disk
        if isinstance(error.__cause__, NO_ROOM):
            return True
        raise
    return False


def _was_disk_full() -> bool:
    global _disk_checked_at, _disk_full
    if time.monotonic() - _disk_checked_at >= DISK_CHECK_EVERY:
        _disk_full, _disk_checked_at = is_disk_full(), time.monotonic()
    return _disk_full


def _lacks_migrations() -> bool:
    """Whether any migration is unapplied. Extra ones are fine: a rolling upgrade adds them."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        applied = set(cursor.fetchall())
    return not all(key in applied or parts <= applied for key, parts in _migrations().items())


@cache
def _migrations() -> dict[Key, Set[Key]]:
    """This release's migrations, each mapped to those that it squashes, or else to itself."""
    loader = MigrationLoader(None)
    return {key: {*loader.disk_migrations[key].replaces} or {key} for key in loader.graph.nodes}
