"""`Model.history` reads a message wherever it is stored: in the queue or in the log.

`Model.objects` reads and writes only the queue.
"""

from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any, NoReturn, Self, TypeVar
from uuid import UUID

from django.db import connections, models
from django.db.models import Expression, Field
from django.db.models.functions import Lower
from django.db.models.sql import Query
from django.db.models.sql.compiler import SQLCompiler

from notifyhub.core.ids import time_of

M = TypeVar("M", bound=models.Model)

VIEWS = {f"queue_{name}": f"history_{name}" for name in ("notification", "delivery", "event")}


class _Compiler(SQLCompiler):
    query: "_Query"

    def as_sql(self, *args: Any, **kwargs: Any) -> tuple[str, Any]:
        """Each table's name stands for its view, in joins and subqueries too."""
        text, parameters = super().as_sql(*args, **kwargs)
        since = self.query.since.isoformat() if self.query.since else "-infinity"
        views = ", ".join(
            f"{table} AS NOT MATERIALIZED (SELECT * FROM {view} WHERE ended_at >= '{since}')"
            for table, view in VIEWS.items()
            if f'"{table}"' in text
        )
        return f"WITH {views} {text}", parameters


class _Query(Query):
    since: datetime | None = None

    def get_compiler(
        self, using: str | None = None, connection: Any = None, elide_empty: bool = True
    ) -> SQLCompiler:
        make: Callable[..., SQLCompiler] = _Compiler  # the stubs lack its last argument
        return make(self, connections[using] if using else connection, using, elide_empty)


class HistoryQuerySet(models.QuerySet[M]):
    """A campaign's compact records have no notification, so a join to one leaves them out."""

    def __init__(self, model: Any = None, query: Any = None, *args: Any, **kwargs: Any) -> None:
        super().__init__(model, query or _Query(model), *args, **kwargs)

    def since(self, moment: datetime) -> Self:
        """Leave out the log's partitions that ended before this time."""
        bounded = self.all()
        assert isinstance(bounded.query, _Query)
        bounded.query.since = moment
        return bounded

    def among(self, field: str, ids: Collection[UUID]) -> Self:
        """`filter(field__in=ids)`, in only the partitions that can hold such ids."""
        found = self.filter(**{f"{field}__in": ids})
        return found.since(time_of(min(ids))) if ids else found

    def column(self, name: str, field: "Field[Any, Any]") -> Expression:
        """One of the view's columns that the model lacks."""
        field.set_attributes_from_name(name)
        field.model = self.model
        return field.get_col(self.model._meta.db_table)

    def update(self, **_: Any) -> NoReturn:
        raise TypeError("`history` only reads. Reopen the message, and use `objects`.")

    def delete(self) -> NoReturn:
        self.update()


class DeliveryHistory(HistoryQuerySet[M]):
    """The log's indexes serve only these forms of each question."""

    def sent_to(self, addresses: Collection[str]) -> Self:
        """Deliveries to these emails or phone numbers, in any case of letters."""
        contact = self.column("is_contact", models.BooleanField())
        lowered = [address.lower() for address in addresses]
        return self.alias(to=Lower("address")).filter(contact, to__in=lowered)

    def with_vendor_ids(self, ids: Collection[str]) -> Self:
        """It leaves out an id that only repeats the delivery's own."""
        named = self.alias(vendor_id=self.column("vendor_id", models.CharField()))
        return named.filter(vendor_id__in=ids).exclude(vendor_id="")

    def compact_for(self, recipient_ids: Collection[int]) -> Self:
        """These people's compact records. Their other deliveries are found by notification."""
        person = self.column("recipient_id", models.BigIntegerField())
        return self.alias(person=person).filter(person__in=recipient_ids)
