"""Reading what a vendor answers, without trusting it to be well formed."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from uuid import UUID

from notifyhub.providers.outcomes import Outcome, Result

LONGEST_DETAIL = 500
LONGEST_RETRY_AFTER = 3600.0  # one absurd header must not park a provider for days


@dataclass(slots=True)
class Reply:
    status: int
    header_lines: Sequence[bytes] = ()  # parsed on demand: most replies need none
    body: bytes = field(default=b"", repr=False)

    def header(self, name: str) -> str:
        prefix = f"{name.lower()}:".encode()
        for line in self.header_lines:
            if line.lower().startswith(prefix):
                return clean(line[len(prefix) :].decode("latin-1"))
        return ""

    def json(self) -> dict[str, Any]:
        """The body's object, or an empty one if it is anything else."""
        try:
            value = json.loads(self.body)
        except (ValueError, RecursionError):
            return {}
        return value if isinstance(value, dict) else {}

    def retry_after(self) -> float | None:
        value = self.header("retry-after")
        if value.isdecimal():
            return bounded_wait(float(value))
        date = date_or_none(value)
        return bounded_wait(date.timestamp() - time.time()) if date else None


def bounded_wait(seconds: float) -> float:
    return min(max(seconds, 0.0), LONGEST_RETRY_AFTER)


def clean(value: object, limit: int = LONGEST_DETAIL) -> str:
    """A vendor's words as one short line that PostgreSQL can store: no NUL, no lone surrogate."""
    text = "" if value is None else str(value)[:limit]
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    return text.strip()


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in what should be a JSON array of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def uuid_or_none(value: object) -> UUID | None:
    try:
        return UUID(str(value))
    except ValueError:
        return None


def time_or_none(timestamp: Any, *, per_second: int = 1) -> datetime | None:
    try:
        return datetime.fromtimestamp(float(timestamp) / per_second, UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def date_or_none(text: object) -> datetime | None:
    """A date as HTTP and mail write it."""
    try:
        date = parsedate_to_datetime(clean(text))
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def by_status(reply: Reply, detail: str = "") -> Outcome:
    """The outcome of a reply that the adapter does not recognise. It never prunes an address.

    An unexplained refusal may be our account's fault, so the message is kept for another try.
    """
    status = reply.status
    if status == 429:
        result = Result.THROTTLED
    elif status == 408:
        result = Result.RETRY
    elif status == 413:
        result = Result.BAD_MESSAGE
    elif 300 <= status < 500:
        result = Result.MISCONFIGURED
    else:
        result = Result.UNKNOWN  # an unexplained 5xx, or a 2xx that is not the vendor's
    return Outcome(
        result,
        f"http_{status}",
        detail or clean(reply.body[:LONGEST_DETAIL].decode(errors="replace")),
        retry_after=reply.retry_after(),
        provider_wide=status == 401,
    )
