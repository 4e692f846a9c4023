"""Whether the replica has everything that the primary has committed.

The primary's WAL position is taken when a read begins, so it covers the reader's own writes from
any process, and every migration. Writers record nothing.
"""

import time

import psycopg2
from django.conf import settings
from django.db import Error, connection

from notifyhub.database.replica import connection as replica_connection

IDENTITY = "(SELECT system_identifier FROM pg_control_system()) || current_database()"
# A commit is flushed before it returns, unless that is turned off. The insert position would
# always be safe, but a quiet primary may not send its last records for many seconds.
PRIMARY = f"""
    SELECT {IDENTITY}, CASE current_setting('synchronous_commit')
        WHEN 'off' THEN pg_current_wal_insert_lsn() ELSE pg_current_wal_flush_lsn() END - '0/0'
"""
REPLICA = f"SELECT {IDENTITY}, pg_is_in_recovery(), pg_last_wal_replay_lsn() - '0/0'"
REPLAYED = "SELECT coalesce(pg_last_wal_replay_lsn() - '0/0', 0)"
LONGEST_PAUSE = 0.05  # seconds between two questions


class Unusable(Exception):
    """Says why the replica cannot answer a read."""

    @classmethod
    def after(cls, error: Exception) -> "Unusable":
        return cls(str(error).strip().partition("\n")[0])


class Behind(Unusable):
    pass


def catch_up(position: int | None = None) -> int:
    """Wait for the replica to replay up to a position, and return that, or raise Unusable.

    By default the position is the primary's present one.
    """
    try:
        replica = replica_connection.current()
        identity, is_standby, replayed = replica.ask(REPLICA)
        if not is_standby:
            raise Unusable("It is not a standby, or has been promoted.")
        primary_identity, present = _primary()
        if identity != primary_identity:
            raise Unusable("It is a copy of another database.")
        if replayed > present:
            raise Unusable("It is ahead of the primary, so it followed another.")
        position = position or present
        deadline, pause = time.monotonic() + settings.REPLICA_WAIT.total_seconds(), 0.001
        while replayed < position:
            if time.monotonic() > deadline:
                raise Behind(f"It is {position - replayed:,} bytes of WAL behind the primary.")
            time.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE)
            (replayed,) = replica.ask(REPLAYED)
    except (psycopg2.Error, Error) as error:
        raise Unusable.after(error) from error
    return position


def _primary() -> tuple[str, int]:
    with connection.cursor() as cursor:
        cursor.execute(PRIMARY)
        [(identity, position)] = cursor.fetchall()
    return identity, int(position)
