"""A delivery's new status together with its event, before `transitions.write` stores them."""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from notifyhub.core.ids import new_id
from notifyhub.delivery.models import Delivery, EventKind


@dataclass(slots=True)
class Change:
    delivery: Delivery
    status: str = ""  # empty for a note that moves nothing
    reason: str = ""
    detail: str = ""
    due_at: datetime | None = None
    check_at: datetime | None = None
    refund: bool = False  # gives the attempt back
    blocked_by: str = ""  # the provider that it waits for, keeping its turn
    paused_by: str = ""  # whose pause it waits for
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
