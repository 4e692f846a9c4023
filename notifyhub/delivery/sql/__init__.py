"""Named SQL, for the statements that work on a whole batch in ways the ORM cannot."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

from django.db import connection, transaction
from pydantic_core import to_json

from notifyhub.database.instances import array
from notifyhub.database.planning import BY_INDEX, prepared

__all__ = ["array", "by_index", "rows", "run", "run_on", "run_prepared", "statement"]

FEW = 25  # rows


@cache
def statement(name: str) -> str:
    return files(__name__).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def run(name: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
    return _execute(BY_INDEX + statement(name), parameters)


def run_prepared(name: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
    """For one that runs all the time, and whose best plan is the same for any parameters."""
    return _execute(prepared(statement(name)), parameters)


def run_on(
    name: str, records: Sequence[Mapping[str, Any]], /, **parameters: Any
) -> list[tuple[Any, ...]]:
    """For one that joins `rows` to a table. Many are planned afresh: a plan that was made while
    the table was empty would compare each of them with each of its rows."""
    execute = run_prepared if len(records) <= FEW else run
    return execute(name, rows=rows(records), **parameters)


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


def _execute(query: str, parameters: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall() if cursor.description else []
