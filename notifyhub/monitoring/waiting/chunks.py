"""Counting the people who wait in campaigns' chunks. Each counts once a channel."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from notifyhub.campaigns import holdups
from notifyhub.campaigns.holdups import Holdup
from notifyhub.delivery.models import ChunkState
from notifyhub.monitoring import released, sql
from notifyhub.monitoring.waiting.causes import Cause, Wait

COLUMNS = "queue, region, blocked_by, state, size, due_at, started_at"
COUNT = sql.statement("waiting_chunks").format(columns=COLUMNS)


class Alike(NamedTuple):
    """A row of waiting_chunks.sql."""

    run: int
    is_paused: bool
    run_started_at: datetime
    queue: str
    region: str
    blocked_by: str
    state: str
    has_started: bool
    is_later: bool
    chunks: int
    people: int
    since: datetime

    @property
    def stretch(self) -> str:
        if self.state != ChunkState.WAITING:
            return f"{self.queue} {self.state} chunks"
        return f"{self.queue} run {self.run} chunks {self.region} {self.blocked_by}"


def count(now: datetime, most: int) -> list[Wait]:
    if not (
        groups := [Alike._make(row) for row in sql.run_text(COUNT, {"now": now, "most": most})]
    ):
        return []
    held = holdups.by_stream(now)
    unclaimed_since = {queue: each.since for queue, each in released.by_queue(now).items()}
    read: Counter[str] = Counter()
    for group in groups:
        read[group.stretch] += group.chunks * (group.state == ChunkState.WAITING)
    waits = []
    for group in groups:
        holdup = held.get((group.run, group.queue, group.blocked_by))
        cause, since = _cause(group, holdup, unclaimed_since.get(group.queue, now))
        pause = holdup.waits_for if holdup and cause == Cause.PAUSED else ""
        or_more = read[group.stretch] == most
        waits.append(
            Wait(group.queue, cause, pause, group.people, since, or_more, group.stretch, group.run)
        )
    return waits


def _cause(
    group: Alike, holdup: Holdup | None, unclaimed_since: datetime
) -> tuple[Cause, datetime]:
    if group.has_started:
        return Cause.SENDING, group.since
    if group.is_paused:
        return Cause.CAMPAIGN_PAUSED, group.run_started_at
    if group.is_later:
        return Cause.SEND_AT, group.run_started_at
    if holdup:
        return Cause(holdup.reason), holdup.since
    if group.state == ChunkState.WAITING:
        return Cause.CAMPAIGN, group.since
    return Cause.DUE, unclaimed_since
