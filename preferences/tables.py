"""Writing recipients and their consent log in sets.

Each statement takes its rows as one JSON array, which costs a fraction of the ORM's bulk methods.
"""

import json
from collections.abc import Iterable, Sequence
from operator import attrgetter, methodcaller
from typing import Any

from django.db import connection, models
from django.db.models.expressions import RawSQL
from django.utils import timezone

from preferences.models import ConsentChange, Recipient

INSERT = """
    INSERT INTO {table} ({columns})
    SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)
"""
INSERT_RECIPIENTS = f"{INSERT} ON CONFLICT (external_id) DO NOTHING RETURNING external_id, id"
UPDATE = """
    UPDATE {table} SET ({columns}) = ROW({new_columns})
    FROM json_populate_recordset(NULL::{table}, %s) AS new
    WHERE {table}.id = new.id AND {table}.id = ANY(%s)
"""


def any_of(texts: Iterable[str], sql_type: str = "text") -> RawSQL:
    """For an `in` lookup: one array, where the ORM would prepare each value by itself."""
    return RawSQL(f"SELECT unnest(%s::{sql_type}[])", [list(texts)])


def insert_recipients(recipients: Sequence[Recipient]) -> dict[str, Recipient]:
    """Inserts in the order given. Returns those whose user id was free, now with their keys."""
    if not recipients:
        return {}
    now, columns = timezone.now(), _columns(Recipient)
    for recipient in recipients:
        recipient.created_at = now
    with connection.cursor() as cursor:
        cursor.execute(_sql(INSERT_RECIPIENTS, Recipient, columns), [_json(recipients, columns)])
        keys = dict(cursor.fetchall())
    inserted = {str(r.external_id): r for r in recipients if r.external_id in keys}
    alias = connection.alias
    for user_id, recipient in inserted.items():
        recipient.id = keys[user_id]
        recipient._state.adding, recipient._state.db = False, alias
    return inserted


def update_recipients(recipients: Sequence[Recipient], columns: Sequence[str]) -> None:
    if recipients:
        rows, keys = _json(recipients, ["id", *columns]), [r.id for r in recipients]
        with connection.cursor() as cursor:
            cursor.execute(_sql(UPDATE, Recipient, columns), [rows, keys])


def insert_changes(changes: Sequence[ConsentChange]) -> None:
    if changes:
        columns = _columns(ConsentChange)
        with connection.cursor() as cursor:
            cursor.execute(_sql(INSERT, ConsentChange, columns), [_json(changes, columns)])


def _columns(model: type[models.Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if not field.primary_key]


def _sql(statement: str, model: type[models.Model], columns: Sequence[str]) -> str:
    return statement.format(
        table=model._meta.db_table,
        columns=", ".join(f'"{column}"' for column in columns),
        new_columns=", ".join(f'new."{column}"' for column in columns),
    )


def _json(objects: Iterable[Any], columns: Sequence[str]) -> str:
    values = attrgetter(*columns)
    rows = [dict(zip(columns, values(item), strict=True)) for item in objects]
    return json.dumps(rows, default=methodcaller("isoformat"), separators=(",", ":"))
