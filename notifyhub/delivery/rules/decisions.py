"""What a rule can return. To let a message go, it returns None."""

from dataclasses import dataclass
from datetime import datetime

from notifyhub.delivery.statuses import PausedBy, Reason, Status


@dataclass(frozen=True, slots=True)
class Decision:
    status: Status
    reason: Reason
    detail: str = ""
    until: datetime | None = None
    recurs: bool = False  # the decision is repeated every few seconds, but logged once
    blocked_by: str = ""  # the provider that it waits for
    paused_by: str = ""  # whose pause it waits for


def skip(reason: Reason, detail: str = "") -> Decision:
    return Decision(Status.SKIPPED, reason, detail)


def hold(until: datetime, reason: Reason, detail: str = "") -> Decision:
    return Decision(Status.SCHEDULED, reason, detail, until)


def pause(until: datetime, by: str, detail: str) -> Decision:
    """Only a user's pause has a known end. For any other, `until` is the next check."""
    recurs = by != PausedBy.USER
    return Decision(Status.SCHEDULED, Reason.PAUSED, detail, until, recurs, paused_by=by)


def park(reason: Reason, detail: str) -> Decision:
    """Into the dead-letter queue, to be replayed once the cause is mended."""
    return Decision(Status.DEAD, reason, detail)
