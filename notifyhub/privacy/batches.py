"""Going through any number of rows, a short transaction's worth at a time."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

BATCH = 500


def batches(rows: QuerySet[Any]) -> Iterator[list[Any]]:
    """Primary keys, in order."""
    keys = rows.order_by("pk").values_list("pk", flat=True)
    batch = list(keys[:BATCH])
    while batch:
        yield batch
        batch = list(keys.filter(pk__gt=batch[-1])[:BATCH]) if len(batch) == BATCH else []


def delete(rows: QuerySet[Any]) -> None:
    for keys in batches(rows):
        rows.filter(pk__in=keys).delete()


def update(rows: QuerySet[Any], **values: Any) -> None:
    for keys in batches(rows):
        rows.filter(pk__in=keys).update(**values)
