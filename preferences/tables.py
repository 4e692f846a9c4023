"""Writing recipients and their consent log in sets."""

from collections.abc import Iterable, Sequence

from django.db import connection, models
from django.db.models.expressions import RawSQL
from django.utils import timezone

from preferences import bulk
from preferences.models import ConsentChange, Recipient

UNLESS_TAKEN = " ON CONFLICT (external_id) DO NOTHING RETURNING external_id, id"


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
        rows = bulk.json_rows(recipients, columns)
        cursor.execute(bulk.insert_sql(Recipient, columns) + UNLESS_TAKEN, {"rows": rows})
        keys = dict(cursor.fetchall())
    inserted = {str(r.external_id): r for r in recipients if r.external_id in keys}
    alias = connection.alias
    for user_id, recipient in inserted.items():
        recipient.id = keys[user_id]
        recipient._state.adding, recipient._state.db = False, alias
    return inserted


def update_recipients(recipients: Sequence[Recipient], columns: Sequence[str]) -> None:
    if recipients:
        rows, ids = bulk.json_rows(recipients, ["id", *columns]), [r.id for r in recipients]
        with connection.cursor() as cursor:
            cursor.execute(bulk.update_sql(Recipient, columns), {"rows": rows, "ids": ids})


def insert_changes(changes: Sequence[ConsentChange]) -> None:
    if changes:
        columns = _columns(ConsentChange)
        with connection.cursor() as cursor:
            rows = bulk.json_rows(changes, columns)
            cursor.execute(bulk.insert_sql(ConsentChange, columns), {"rows": rows})


def _columns(model: type[models.Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if not field.primary_key]
