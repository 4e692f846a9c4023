"""The one way in which a delivery's status changes: together with the event that explains it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from notifyhub.delivery import sql
from notifyhub.delivery.announcing import Move, announce_final
from notifyhub.delivery.models import Delivery, EventKind, new_id

LONGEST_DETAIL = 1000


@dataclass(slots=True)
class Change:
    delivery: Delivery
    status: str = ""  # empty for a note that moves nothing
    reason: str = ""
    detail: str = ""
    due_at: datetime | None = None
    check_at: datetime | None = None
    refund: bool = False  # gives the attempt back
    logged: bool = True
    kind: str = EventKind.DECISION
    provider: str = ""
    result: str = ""
    code: str = ""
    message_id: str = ""
    receipt_key: str = ""
    id: UUID = field(default_factory=new_id)

    def as_note(self) -> "Change":
        """The same event, for a delivery that has moved on without it."""
        return Change(
            self.delivery,
            detail=self.detail,
            logged=self.logged and self.kind != EventKind.DECISION,
            kind=self.kind,
            provider=self.provider,
            result=self.result,
            code=self.code,
            message_id=self.message_id,
            id=self.id,
        )


def locked(deliveries: QuerySet[Delivery]) -> QuerySet[Delivery]:
    """In id order, like every write of several rows, so that two writers cannot deadlock."""
    return deliveries.select_for_update(of=["self"]).defer("content").order_by("id")


def write(changes: Sequence[Change], now: datetime) -> None:
    """A fixed number of statements for any number. The caller holds the deliveries' locks."""
    if changes:
        sql.run("write", rows=sql.rows(map(_row, changes)), now=now)
        moves = [Move(c.delivery.id, c.status, c.reason, storable(c.code, 100)) for c in changes]
        announce_final(moves, now)


def storable(text: str, longest: int = 255) -> str:
    """Vendors' words may hold what PostgreSQL refuses: NUL, or half a surrogate pair."""
    return text[:longest].replace("\0", "\ufffd").encode(errors="replace").decode() if text else ""


def _row(change: Change) -> dict[str, Any]:
    return {
        "id": change.id.hex,
        "delivery_id": change.delivery.id.hex,
        "logged": change.logged,
        "kind": change.kind,
        "status": change.status,
        "reason": change.reason,
        "due_at": change.due_at,
        "check_at": change.check_at,
        "refund": int(change.refund),
        "provider": change.provider,
        "result": change.result,
        "code": storable(change.code, 100),
        "detail": storable(change.detail, LONGEST_DETAIL),
        "message_id": storable(change.message_id),
        "receipt_key": storable(change.receipt_key),
    }
