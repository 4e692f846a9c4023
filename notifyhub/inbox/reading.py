"""What an app sees of an inbox, and what it has missed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from notifyhub.inbox import sql
from notifyhub.inbox.models import Message

PAGE = 100


class Reader(NamedTuple):
    recipient_id: int
    inbox_id: int
    app: str
    after: int = 0  # the last sequence number that the client has received


class Summary(NamedTuple):
    erased: bool
    tenant_deleted: bool
    seq: int
    unread_count: int
    next_expiry: datetime | None  # when the count falls by itself


@dataclass(frozen=True, slots=True)
class Updates:
    summary: Summary
    entries: Sequence[tuple[int, Message]]  # an arrival if the number is the message's `seq`

    @property
    def last_seq(self) -> int:
        """The sequence number after which the next read starts."""
        return self.entries[-1][0] if len(self.entries) == PAGE else self.summary.seq


def visible(reader: Reader, now: datetime) -> QuerySet[Message]:
    """The messages that a reader can see, archived ones included."""
    messages = Message.objects.filter(inbox_id=reader.inbox_id, withdrawn=False)
    messages = messages.filter(Q(expires_at=None) | Q(expires_at__gt=now))
    return messages.filter(Q(apps=[]) | Q(apps__contains=[reader.app])) if reader.app else messages


def summaries(readers: Sequence[Reader], now: datetime) -> list[Summary]:
    return [Summary(*row) for row in sql.run("summaries", **_columns(readers), now=now)]


def updates(readers: Sequence[Reader], now: datetime) -> list[Updates]:
    """Two queries, however many readers there are."""
    found = summaries(readers, now)
    bounds = {"heads": [summary.seq for summary in found], "page": PAGE, "now": now}
    entries = defaultdict(list)
    rows: Any = Message.objects.raw(sql.statement("entries"), _columns(readers) | bounds)
    for row in rows:
        entries[row.place].append((row.number, row))
    return [Updates(summary, entries[place]) for place, summary in enumerate(found, 1)]


def behind(readers: Sequence[Reader]) -> list[int]:
    """The ids of the readers' inboxes that have unseen changes, or have lost their owner."""
    return [inbox_id for (inbox_id,) in sql.run("behind", **_columns(readers))]


def _columns(readers: Sequence[Reader]) -> dict[str, Any]:
    return {
        "recipients": [reader.recipient_id for reader in readers],
        "inboxes": [reader.inbox_id for reader in readers],
        "apps": [reader.app for reader in readers],
        "afters": [reader.after for reader in readers],
    }
