"""Rows that move between the queue and the log are not new, and the journal must leave them out."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection


@contextmanager
def moving() -> Iterator[None]:
    """Use it in a transaction. The journal's triggers read this setting."""
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL notifyhub.moving = on")
        yield
        cursor.execute("SET LOCAL notifyhub.moving = off")
