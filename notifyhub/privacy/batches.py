"""Processing rows in batches of one short transaction each. All their keys must fit in memory."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

BATCH = 500


def batches(rows: QuerySet[Any]) -> Iterator[list[Any]]:
    """Primary keys, in order.

    They are sorted here: asked for the first few, PostgreSQL may walk the whole primary key.
    """
    return in_batches(rows.order_by().values_list("pk", flat=True))


def in_batches(unsorted: Iterable[Any]) -> Iterator[list[Any]]:
    keys = sorted(unsorted)
    return (keys[start : start + BATCH] for start in range(0, len(keys), BATCH))


def delete(rows: QuerySet[Any]) -> None:
    for keys in batches(rows):
        rows.filter(pk__in=keys).delete()


def update(rows: QuerySet[Any], **values: Any) -> None:
    for keys in batches(rows):
        rows.filter(pk__in=keys).update(**values)
