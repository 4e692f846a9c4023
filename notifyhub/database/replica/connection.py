"""Connections to the replica, on which every wait has a deadline.

A frozen server's kernel still answers keepalives, so a blocking connection would wait for ever.
"""

import select
import threading
import time
from contextlib import closing, suppress
from datetime import timezone
from typing import Any

import psycopg2
from django.conf import settings
from psycopg2 import extensions, extras

ANSWER_WITHIN = 2.0  # seconds, to connect or to answer a trivial query
LONGEST_STATEMENT = 300.0  # seconds
# These go with each statement, since behind PgBouncer each may reach another session. A replica
# that has just been promoted would accept a write, and one that has stalled may hold a lock.
SESSION = """
    SET LOCAL transaction_read_only = on; SET LOCAL lock_timeout = '1s'; SET LOCAL TIME ZONE 'UTC';
"""

_thread = threading.local()


class NoAnswer(psycopg2.OperationalError):
    def __init__(self) -> None:
        super().__init__("It did not answer in time.")


class Connection:
    def __init__(self) -> None:
        given = settings.REPLICA_DATABASE
        assert given
        login = {name.lower(): given[name] or None for name in ("HOST", "PORT", "USER", "PASSWORD")}
        options = login | {"dbname": given["NAME"], "client_encoding": "UTF8"} | given["OPTIONS"]
        self._raw = psycopg2.connect(async_=True, **options)
        self._finish()
        extras.register_default_jsonb(self._raw, loads=lambda text: text)  # Django parses it

    def ask(self, query: str) -> tuple[Any, ...]:
        """The one row of a trivial query."""
        cursor = self._raw.cursor()
        cursor.execute(query)
        self._finish()
        return tuple(cursor.fetchall()[0])

    def execute(self, query: str, parameters: Any) -> extensions.cursor:
        """A cursor that holds the whole result. It may take long, while the server is alive."""
        cursor: extensions.cursor = self._raw.cursor()
        cursor.tzinfo_factory = timezone
        cursor.execute(SESSION + query, parameters)
        give_up_at = time.monotonic() + LONGEST_STATEMENT
        while not self._finishes_in_time():
            if time.monotonic() > give_up_at:
                raise NoAnswer
            with closing(Connection()) as other:
                other.ask("SELECT 1")
        return cursor

    def is_open(self) -> bool:
        """An idle session has something to read only if the server has ended it."""
        return not (self._raw.closed or self._raw.isexecuting() or self._ready(select.POLLIN, 0))

    def close(self) -> None:
        self._raw.close()

    def _finish(self) -> None:
        if not self._finishes_in_time():
            self.close()
            raise NoAnswer

    def _finishes_in_time(self) -> bool:
        deadline = time.monotonic() + ANSWER_WITHIN
        while (state := self._raw.poll()) != extensions.POLL_OK:
            event = select.POLLIN if state == extensions.POLL_READ else select.POLLOUT
            if not self._ready(event, deadline - time.monotonic()):
                return False
        return True

    def _ready(self, event: int, seconds: float) -> bool:
        poll = select.poll()
        poll.register(self._raw, event)
        return bool(poll.poll(max(seconds, 0) * 1000))


def current() -> Connection:
    """This thread's connection, which is kept between requests."""
    kept: Connection | None = getattr(_thread, "connection", None)
    if not (kept and kept.is_open()):
        close()
        kept = _thread.connection = Connection()
    return kept


def close() -> None:
    with suppress(KeyError):
        vars(_thread).pop("connection").close()
