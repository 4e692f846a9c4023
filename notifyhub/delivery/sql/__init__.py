"""Named SQL, for the statements that work on a whole batch in ways the ORM cannot."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from django.db import connection
from pydantic_core import to_json


@cache
def statement(name: str) -> str:
    return files(__name__).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def run(name: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement(name), parameters)
        return cursor.fetchall() if cursor.description else []


def rows(records: Iterable[Mapping[str, Any]]) -> str:
    """Many rows as one parameter, for `jsonb_to_recordset`."""
    return to_json(list(records)).decode()


def array(values: Iterable[object]) -> str:
    """Ids as one parameter, for `= ANY(...)`."""
    return f"{{{','.join(map(str, values))}}}"
