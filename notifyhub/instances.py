"""Model instances to and from PostgreSQL by the hundred.

The ORM compiles each query anew and treats each field of each row on its own, which was a third of
the CPU on a message's path. These serve its models, whose columns are named as their attributes.
"""

from collections.abc import Collection, Iterable
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import CharField, JSONField, Model
from django.db.models.base import ModelState
from pydantic_core import from_json, to_json

# A queue's statistics are always stale, and lead the planner to scan it. A bitmap scan is little
# better: only a plain index scan marks dead entries, so that the next need not visit their rows.
BY_INDEX = """
    SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
    SET LOCAL random_page_cost = 1;
"""

M = TypeVar("M", bound=Model)


def matching(model: type[M], column: str, values: Collection[object]) -> list[M]:
    """`filter(column__in=values)`, in no order."""
    if not values:
        return []
    query = f"SELECT * FROM {model._meta.db_table} WHERE {column} = ANY(%(values)s)"
    if isinstance(model._meta.get_field(column), CharField):
        return returned(model, query, values=list(values))
    return returned(model, query, values=array(values))


def everything(model: type[M]) -> list[M]:
    return returned(model, f"SELECT * FROM {model._meta.db_table}")


def array(values: Iterable[object]) -> str:
    """Ids or numbers as one parameter, for `= ANY(...)`."""
    return f"{{{to_json(list(values)).decode()[1:-1]}}}"


def returned(model: type[M], query: str, /, **parameters: Any) -> list[M]:
    with connection.cursor() as cursor:
        cursor.execute(BY_INDEX + query, parameters)
        columns, rows = [column.name for column in cursor.description], cursor.fetchall()
    instances = []
    json_columns = _json_columns(model)
    for row in rows:
        instance, state = model.__new__(model), ModelState()
        state.adding, state.db, state.fields_cache = False, DEFAULT_DB_ALIAS, {}
        fields: dict[str, Any] = dict(zip(columns, row, strict=True), _state=state)
        instance.__dict__ = fields
        for column in json_columns:
            fields[column] = fields[column] and from_json(fields[column])
        instances.append(instance)
    return instances


def attach(instance: Model, relation: str, related: Model | None) -> None:
    """As `select_related` would have."""
    instance._state.fields_cache[relation] = related


def insert(model: type[M], instances: Collection[M]) -> None:
    """`bulk_create`, in the order given, for instances that have their ids."""
    if not instances:
        return
    table, columns = model._meta.db_table, [field.attname for field in model._meta.fields]
    names = ", ".join(f'"{column}"' for column in columns)
    rows = to_json([{column: each.__dict__[column] for column in columns} for each in instances])
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({names})"
            f" SELECT {names} FROM jsonb_populate_recordset(NULL::{table}, %s)",
            [rows.decode()],
        )
    for instance in instances:
        instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS


@cache
def _json_columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.fields if isinstance(field, JSONField)]
