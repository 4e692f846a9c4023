"""Sending a block's statements to the replica, and to the primary whenever that will not do.

This wraps the execution of statements on Django's one connection, so the ORM and raw SQL both
follow it, and a statement that fails on the replica can run again without its caller knowing. The
replica is not in DATABASES, so neither `migrate` nor a saved instance can reach it.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import psycopg2
from django.conf import settings
from django.db import connection

from notifyhub.database.replica import connection as replica_connection
from notifyhub.database.replica.freshness import Unusable, catch_up

T = TypeVar("T")

REST = 15.0  # seconds for which a process skips the replica after a failure

logger = logging.getLogger(__name__)
_skip_until = 0.0  # zero while the replica works
_primary_only: ContextVar[bool] = ContextVar("primary_only", default=False)


@contextmanager
def reading() -> Iterator[None]:
    """Read from the replica, which first replays all that was committed before the block.

    After a write, a transaction or a failure, the rest of the block uses the primary.
    """
    with _Reader().block():
        yield


def streamed(items: Iterator[T]) -> Iterator[T]:
    """`reading` for a download, whose parts may each be made on another thread."""
    reader = _Reader()
    while True:
        with reader.block():
            try:
                item = next(items)
            except StopIteration:
                return
        yield item


@contextmanager
def on_primary() -> Iterator[None]:
    """For what outlives a `reading` block that it may be called from, such as a shared cache."""
    token = _primary_only.set(True)
    try:
        yield
    finally:
        _primary_only.reset(token)


def is_in_use() -> bool:
    """Whether a read that began now would use the replica."""
    return _Reader().begin()


class _Reader:
    def __init__(self) -> None:
        self._position: int | None = None
        self._uses_replica = bool(settings.REPLICA_DATABASE)

    @contextmanager
    def block(self) -> Iterator[None]:
        if not self.begin():
            yield
            return
        with connection.execute_wrapper(self):
            yield

    def begin(self) -> bool:
        self._uses_replica = self._uses_replica and _may_choose() and self._catches_up()
        return self._uses_replica

    def _catches_up(self) -> bool:
        global _skip_until
        if time.monotonic() < _skip_until:
            return False
        if recovering := bool(_skip_until):
            _skip_until = time.monotonic() + REST  # other threads need not wait to find out
        try:
            self._position = catch_up(self._position)
        except Unusable as reason:
            _rest(reason)
            return False
        if recovering:
            _skip_until = 0.0
            logger.info("The replica is in use again")
        return True

    def __call__(
        self, execute: Callable[..., Any], query: Any, parameters: Any, many: bool, context: Any
    ) -> Any:
        if many or not isinstance(query, str) or not connection.get_autocommit():
            self._uses_replica = False
        wrapper = context["cursor"]
        if self._uses_replica and not _primary_only.get():
            try:
                wrapper.cursor = replica_connection.current().execute(query, parameters)
            except psycopg2.Error as error:
                self._uses_replica = False
                # Other errors come from the statement itself, which writes or is wrong.
                if isinstance(error, psycopg2.OperationalError | psycopg2.InterfaceError):
                    _rest(Unusable.after(error))
            else:
                return None
        if wrapper.cursor.connection is not connection.connection:
            wrapper.cursor = connection.create_cursor()
        return execute(query, parameters, many, context)


def _may_choose() -> bool:
    """A transaction must see its own writes, and an enclosing block has chosen already."""
    enclosed = any(isinstance(wrapper, _Reader) for wrapper in connection.execute_wrappers)
    return not (enclosed or _primary_only.get() or connection.in_atomic_block)


def _rest(reason: Unusable) -> None:
    global _skip_until
    _skip_until = time.monotonic() + REST
    replica_connection.close()
    logger.warning("The primary answers in place of the replica for %.0f s: %s", REST, reason)
