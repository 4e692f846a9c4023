from typing import Any

from django.core.management.commands import migrate
from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

LOCK = 0x6D696772  # an advisory lock, so that a second `migrate` waits and then finds nothing to do


class Command(migrate.Command):
    """Django's command, in one transaction, so that no process ever sees half of an upgrade.

    Django alone commits each migration by itself, and some before it has recorded them. Those
    could not be run again after an interruption.
    """

    def handle(self, *args: Any, **options: Any) -> None:
        connection = connections[options["database"]]
        if not _fits_a_transaction(connection):
            super().handle(*args, **options)
            return
        with transaction.atomic(connection.alias):
            with connection.cursor() as cursor:
                cursor.execute("SET LOCAL statement_timeout = 0")
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [LOCK])
            super().handle(*args, **options)
        if not connection.in_atomic_block:
            connection.close()  # only a new session has the settings that were stored with the role


def _fits_a_transaction(connection: BaseDatabaseWrapper) -> bool:
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return all(migration.atomic for migration, _ in plan)
