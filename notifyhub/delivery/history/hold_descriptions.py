"""Describes why a `scheduled` delivery is held, and when the hold ends.

`due_at` alone would mislead: it may be only the next check, or the moment of expiry.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from notifyhub.delivery.statuses import PausedBy, Reason

# Holds with these reasons end on an event, so their end time is unknown.
OPEN_ENDED = (Reason.PROVIDER_DOWN, Reason.RATE_LIMIT, Reason.DESTINATION, Reason.ORDERING)
PAUSES: dict[str, str] = {
    PausedBy.USER: "the user has paused notifications",
    PausedBy.CAMPAIGN: "the campaign is paused",
    PausedBy.SEQUENCE: "the sequence is paused",
}


@dataclass(frozen=True, slots=True)
class Hold:
    reason: str
    paused_by: str
    due_at: datetime | None
    expires_at: datetime | None
    only_on_failure: bool = False  # a fallback step with no `after`

    @property
    def cause(self) -> str:
        if not self.paused_by:
            return Reason(self.reason).label
        scope, _, name = self.paused_by.partition(":")
        return PAUSES.get(self.paused_by, f"an operator has paused the {scope} {name}")

    @property
    def end_is_known(self) -> bool:
        if self.reason == Reason.PAUSED:
            return self.paused_by == PausedBy.USER
        if self.reason == Reason.FALLBACK:  # a failure can bring it forward, ahead of its expiry
            return not (self.only_on_failure or self._outlasts_expiry)
        return self.reason not in OPEN_ENDED

    @property
    def expires_first(self) -> bool:
        return self.end_is_known and self._outlasts_expiry

    @property
    def until(self) -> datetime | None:
        """When the hold ends, if that is known and comes before the delivery expires."""
        return self.due_at if self.end_is_known and not self.expires_first else None

    def words(self, clock: Callable[[datetime], str]) -> str:
        if self.until:
            return f"Held until {clock(self.until)}: {self.cause}."
        if self.expires_at and self.expires_first:
            end = f"It will expire first, at {clock(self.expires_at)}, and not be sent."
            return f"Held: {self.cause}. {end}"
        limit = f" It expires at {clock(self.expires_at)}." if self.expires_at else ""
        return f"Waiting: {self.cause}.{limit}"

    @property
    def _outlasts_expiry(self) -> bool:
        return bool(self.due_at and self.expires_at and self.due_at >= self.expires_at)
