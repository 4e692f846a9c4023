"""After a test that commits, puts the database back as `migrate` left it.

Django's own way truncates every table and makes the permissions and roles again, which takes far
longer than most tests do.
"""

import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import connection, connections, transaction
from django.test import TransactionTestCase

# Deleting rows leaves their pages and the table's statistics. The planner takes a table that has
# no statistics to have at least ten pages, so below that it cannot tell it from a truncated one.
USED = """
    SELECT name, reltuples >= 0 OR pg_relation_size(oid) >= 10 * 8192 AS needs_truncating
    FROM unnest(%s::text[]) AS name JOIN pg_class ON oid = name::regclass
    WHERE reltuples >= 0 OR pg_relation_size(oid) > 0
"""
PARTITIONS = "SELECT relname FROM pg_class WHERE relispartition AND relkind = 'r'"
LEGACY = ("legacy_notification", "legacy_delivery", "legacy_event")


class MigratedDatabase:
    def __init__(self):
        names = connection.introspection.django_table_names(only_existing=True, include_views=False)
        self._tables = sorted(map(connection.ops.quote_name, [*names, *LEGACY]))
        with connection.cursor() as cursor:
            rows = _rows(cursor, self._tables)
        self._seeds = {table: text for table, text in rows.items() if text}
        self._session = None

    def restore(self):
        self._restore_rows()
        self._reset_session()
        ContentType.objects.clear_cache()

    def _reset_session(self):
        """A new session is slow until it has read the schema, so an unharmed one is reused.

        One that a test opened is not, since it may have begun under that test's settings.
        """
        unharmed = connection.get_autocommit() and not connection.in_atomic_block
        unharmed &= not connection.errors_occurred and connection.close_at is None
        if unharmed and connection.connection is self._session:
            with connection.cursor() as cursor:
                cursor.execute("DISCARD ALL")
            connection.connection.notifies.clear()
            connection.init_connection_state()
        else:
            connections.close_all()
            connection.connect()
            self._session = connection.connection

    def _restore_rows(self):
        with transaction.atomic(), connection.cursor() as cursor:
            # The lock waits for any thread that is still in a transaction, as TRUNCATE would.
            # The role turns foreign keys off, so that the order of the tables does not matter.
            cursor.execute(
                f"LOCK {', '.join(self._tables)}; SET LOCAL session_replication_role = replica"
            )
            cursor.execute(PARTITIONS)
            if partitions := [name for (name,) in cursor.fetchall()]:
                cursor.execute(f"DROP TABLE {', '.join(partitions)}")
            cursor.execute(USED, [self._tables])
            used = dict(cursor.fetchall())
            if stale := [t for t in used if used[t] and t not in self._seeds]:
                cursor.execute(f"TRUNCATE {', '.join(stale)} CASCADE")
            seeded = _rows(cursor, self._seeds)
            changed = [table for table, text in self._seeds.items() if seeded[table] != text]
            if emptied := [*(used.keys() - self._seeds.keys() - set(stale)), *changed]:
                cursor.execute("".join(f"DELETE FROM {table};" for table in emptied))
            for table in changed:
                cursor.execute(
                    f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, %s)",
                    [self._seeds[table]],
                )


def _rows(cursor, tables):
    """Each table's rows as JSON text, or None if it has none."""
    each = (f"(SELECT json_agg(whole)::text FROM {table} AS whole)" for table in tables)
    cursor.execute(f"SELECT {', '.join(each)}")
    return dict(zip(tables, cursor.fetchone(), strict=True))


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        migrated = MigratedDatabase()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", lambda _: migrated.restore())
        patch.setattr(TransactionTestCase, "_should_reload_connections", lambda _: False)
        yield migrated
