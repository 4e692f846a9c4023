"""Cancelling by a filter for the people whom campaigns have yet to reach, who have no rows.

A channel that is cancelled as a whole is noted on its run. From then on a rule stops each of its
messages, whether it is leased, still to be expanded or brought back by a receipt.
"""

import time
from datetime import datetime

from django.db import transaction
from django.db.models import Q, Sum
from django.utils import timezone

from notifyhub.delivery.chunks import extraction, skipping
from notifyhub.delivery.models import Chunk, ChunkState, Run
from notifyhub.delivery.operations.cancel import RECEIPTS_COME_FOR
from notifyhub.delivery.operations.filters import Filter, matching_runs
from notifyhub.delivery.statuses import Reason

BATCH = 4  # chunks in one transaction
SKIP_FOR = 2.0  # seconds, after which the background workers skip the rest


def cancel_pending(conditions: Filter, actor: str) -> int:
    """Returns how many deliveries were stopped. A person left to the background counts as one.

    Messages in flight are given rows, so cancel the queue's rows next.
    """
    recent = Q(finished_at=None) | Q(finished_at__gt=timezone.now() - RECEIPTS_COME_FOR)
    runs = list(matching_runs(conditions).filter(recent).order_by("id"))
    chunks = Chunk.objects.filter(run__in=runs)
    if channel := conditions.get("channel"):
        chunks = chunks.filter(queue=f"{channel}.bulk")
    stopped = 0
    if "reason" in conditions:
        if "provider" not in conditions:  # a message has none until it starts
            held = chunks.filter(reason=conditions["reason"])
            while (count := _skip(Q(id__in=held), f"By {actor}.", timezone.now())) is not None:
                stopped += count
        return stopped
    if "provider" not in conditions:
        noted = {run: _note(run, channel, actor) for run in runs}
        stop_at = time.monotonic() + SKIP_FOR
        stopped = sum(_skip_until(run, new, actor, stop_at) for run, new in noted.items() if new)
    started = chunks.filter(leased_until__isnull=False, started_at__isnull=False)
    extraction.extract_all(list(started.values_list("id", flat=True)), timezone.now())
    return stopped


def sweep(run: Run, now: datetime) -> bool:
    """Skip some chunks of a run's cancelled channels. Returns whether more may be left."""
    return any(
        _skip(_on(run, [channel]), f"By {actor}.", now) is not None
        for channel, actor in run.cancelled_channels.items()
    )


@transaction.atomic
def _note(run: Run, channel: str | None, actor: str) -> list[str]:
    """Returns the channels that were not cancelled before."""
    row = Run.objects.filter(pk=run.pk)
    before = row.select_for_update(no_key=True).values_list("cancelled_channels", flat=True).get()
    new = [each for each in run.channels if channel in (None, each) and each not in before]
    row.update(cancelled_channels=before | dict.fromkeys(new, actor))
    return new


def _skip_until(run: Run, channels: list[str], actor: str, stop_at: float) -> int:
    stopped, theirs = 0, _on(run, channels)
    while time.monotonic() < stop_at:
        if (count := _skip(theirs, f"By {actor}.", timezone.now())) is None:
            break
        stopped += count
    left = Chunk.objects.filter(theirs, started_at=None).aggregate(people=Sum("size", default=0))
    return stopped + int(left["people"])


def _on(run: Run, channels: list[str]) -> Q:
    queues = [f"{channel}.bulk" for channel in channels]
    return Q(run=run, state__in=ChunkState.values, queue__in=queues)  # the index's first columns


@transaction.atomic
def _skip(wanted: Q, detail: str, now: datetime) -> int | None:
    """None if no chunk is left. A worker whose chunk is skipped cannot start it."""
    unstarted = Chunk.objects.filter(wanted, started_at=None).select_related("run")
    free = unstarted.select_for_update(of=["self"], skip_locked=True)[:BATCH]
    chunks = list(free) or list(unstarted.select_for_update(of=["self"])[:1])
    counts = [skipping.skip(chunk, Reason.CANCELLED, detail, now) for chunk in chunks]
    return sum(counts) if chunks else None
