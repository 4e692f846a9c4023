"""Named SQL, for the statements that work on a whole batch in ways the ORM cannot."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from django.db import connection
from pydantic_core import to_json

from notifyhub.database.planning import prepared

FEW = 25  # rows


class Statements:
    """The `.sql` files of one package. `planner_settings` is SQL that runs before each."""

    def __init__(self, package: str, planner_settings: str = "") -> None:
        self._package = package
        self._planner_settings = planner_settings

    def text(self, name: str) -> str:
        return _read(self._package, name)

    def run(self, name: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        return self.run_text(self.text(name), parameters)

    def run_text(self, query: str, parameters: Mapping[str, Any]) -> list[tuple[Any, ...]]:
        """For a statement with parts that the caller has filled in."""
        return _execute(self._planner_settings + query, parameters)

    def run_prepared(self, name: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        """For a frequent statement whose best plan is by index, whatever its parameters."""
        return _execute(prepared(self.text(name)), parameters)

    def run_on(
        self, name: str, records: Sequence[Mapping[str, Any]], /, **parameters: Any
    ) -> list[tuple[Any, ...]]:
        """For a statement that joins `rows` to a table. A large batch is planned afresh: a plan
        made while the table was empty would compare each record with each of the table's rows."""
        execute = self.run_prepared if len(records) <= FEW else self.run
        return execute(name, rows=rows(records), **parameters)


def array(values: Iterable[object]) -> str:
    """Ids or numbers as one parameter, for `= ANY(...)`."""
    return f"{{{to_json(list(values)).decode()[1:-1]}}}"


def rows(records: Iterable[Mapping[str, Any]]) -> str:
    """Many rows as one parameter, for `jsonb_to_recordset`."""
    return to_json(list(records)).decode()


@cache
def _read(package: str, name: str) -> str:
    return files(package).joinpath(f"{name}.sql").read_text(encoding="utf-8")


def _execute(query: str, parameters: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall() if cursor.description else []
