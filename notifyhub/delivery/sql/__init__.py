"""Named SQL, for the statements that work on a whole batch in ways the ORM cannot."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

from django.db import connection, transaction
from pydantic_core import to_json

from notifyhub.database.instances import array
from notifyhub.database.planning import BY_INDEX, prepared

__all__ = ["array", "by_index", "rows", "run", "statement"]

# These run for every message or every second, and their best plan is the same for any parameters.
PREPARED = {"start", "lock", "write", "due_queues", "pacer_needed"}


@cache
def statement(name: str) -> str:
    return files(__name__).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def run(name: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
    query = prepared(statement(name)) if name in PREPARED else BY_INDEX + statement(name)
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def by_index() -> Iterator[None]:
    """A transaction in which the ORM's queries are planned as the named ones are."""
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute(BY_INDEX)
        yield


def rows(records: Iterable[Mapping[str, Any]]) -> str:
    """Many rows as one parameter, for `jsonb_to_recordset`."""
    return to_json(list(records)).decode()
