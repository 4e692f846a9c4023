"""SQL that writes many model instances in one statement.

It takes its rows as one JSON array, `%(rows)s`, which costs a fraction of the ORM's bulk methods.
The models' columns must be named as their attributes.
"""

from collections.abc import Iterable, Sequence

from django.db.models import Model
from pydantic_core import to_json


def insert_sql(model: type[Model], columns: Sequence[str]) -> str:
    table, names = model._meta.db_table, quoted(columns)
    return f"INSERT INTO {table} ({names}) SELECT {names} FROM {_records(table)}"


def update_sql(model: type[Model], columns: Sequence[str]) -> str:
    """The rows include `id`. `%(ids)s` repeats the ids, so that the table is read by its index."""
    table, values = model._meta.db_table, ", ".join(f'new."{column}"' for column in columns)
    return (
        f"UPDATE {table} SET ({quoted(columns)}) = ROW({values}) FROM {_records(table)} AS new"
        f" WHERE {table}.id = new.id AND {table}.id = ANY(%(ids)s)"
    )


def json_rows(instances: Iterable[Model], columns: Sequence[str]) -> str:
    """None of the columns may be deferred."""
    return to_json([{name: each.__dict__[name] for name in columns} for each in instances]).decode()


def quoted(columns: Iterable[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def _records(table: str) -> str:
    return f"jsonb_populate_recordset(NULL::{table}, %(rows)s)"
