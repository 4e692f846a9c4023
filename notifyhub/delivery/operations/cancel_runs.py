"""Cancelling by a filter for the people whom runs have yet to reach, who have no rows.

A channel that is cancelled as a whole is noted on its run. From then on a rule stops each of its
messages, whether it is leased, still to be expanded or brought back by a receipt.
"""

import time
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import F, JSONField, Q, QuerySet, Sum, Value
from django.db.models.expressions import CombinedExpression
from django.utils import timezone

from notifyhub.delivery.chunks import extraction, skipping
from notifyhub.delivery.models import PACED, Broadcast, Chunk, ChunkState, Run
from notifyhub.delivery.operations.cancel import RECEIPTS_COME_FOR
from notifyhub.delivery.operations.filters import Filter, matching_runs
from notifyhub.delivery.statuses import Reason
from preferences.tables import any_of

BATCH = 4  # chunks in one transaction
SKIP_FOR = 2.0  # seconds, after which the background workers skip the rest


def cancel_pending(conditions: Filter, actor: str) -> int:
    """Returns how many deliveries were stopped. A person left to the background counts as one.

    Messages in flight are given rows, so cancel the queue's rows next.
    """
    runs = recent(matching_runs(conditions), timezone.now())
    chunks, shared = Chunk.objects.filter(run__in=runs), Chunk.objects.none()
    if channel := conditions.get("channel"):
        # These stand for other channels too, so only their rows can be cancelled.
        shared = chunks.filter(run__lead_channel__gt="", run__channels__contains=channel)
        chunks = chunks.filter(run__lead_channel="", queue__startswith=f"{channel}.")
    stopped = 0
    if "reason" in conditions:
        if "provider" not in conditions:  # a message has none until it starts
            held = chunks.filter(reason=conditions["reason"])
            while (count := skip_some(held, actor)) is not None:
                stopped += count
            for id in shared.filter(reason=conditions["reason"]).values_list("id", flat=True):
                extraction.extract_all([id], timezone.now())
        return stopped
    if "provider" not in conditions:
        noted = _note(runs, channel, actor)
        stop_at = time.monotonic() + SKIP_FOR
        stopped = sum(_skip_until(theirs, actor, stop_at) for theirs in noted)
        while time.monotonic() < stop_at and (ids := shared.values_list("id", flat=True)[:BATCH]):
            extraction.extract_all(list(ids), timezone.now())
    started = chunks.filter(leased_until__isnull=False, started_at__isnull=False)
    extraction.extract_all(list(started.values_list("id", flat=True)), timezone.now())
    return stopped


def recent(runs: QuerySet[Run], now: datetime) -> QuerySet[Run]:
    """Those that have people to reach, or a message that a receipt could bring back."""
    since = now - RECEIPTS_COME_FOR
    unsettled = Q(occurrence__gt=since) | Q(id__in=Chunk.objects.values("run"))
    return runs.filter(PACED | Q(finished_at__gt=since) | Q(unsettled, campaign_id=None))


def sweep(run: Run) -> bool:
    """Skip some chunks of a run's cancelled channels. Returns whether more may be left."""
    return any(
        skip_some(_on([run.pk], [queue]), actor) is not None
        for queue, actor in _cancelled_queues(run).items()
    )


@transaction.atomic
def skip_some(chunks: QuerySet[Chunk], actor: str) -> int | None:
    """None if no chunk is left. A worker whose chunk is skipped cannot start it."""
    unstarted = chunks.filter(started_at=None).select_related("run")
    free = unstarted.select_for_update(of=["self"], skip_locked=True)[:BATCH]
    found = list(free) or list(unstarted.select_for_update(of=["self"])[:1])
    detail, now = f"By {actor}.", timezone.now()
    counts = [skipping.skip(chunk, Reason.CANCELLED, detail, now) for chunk in found]
    return sum(counts) if found else None


@transaction.atomic
def _note(runs: QuerySet[Run], channel: str | None, actor: str) -> list[QuerySet[Chunk]]:
    """Returns the chunks that were not cancelled before. Runs that are alike share a query."""
    alike = defaultdict(list)
    terms = runs.only("channels", "cancelled_channels", "lead_channel", "priority")
    for run in terms.select_for_update(of=["self"], no_key=True).order_by("id"):
        before = _cancelled_queues(run)
        new = [c for c in run.channels if channel in (None, c) and c not in run.cancelled_channels]
        run.cancelled_channels |= dict.fromkeys(new, actor)
        if new:
            alike[tuple(new), frozenset(_cancelled_queues(run).keys() - before)].append(run.pk)
    for (channels, _), ids in alike.items():
        more = Value(dict.fromkeys(channels, actor), JSONField())
        Run.objects.filter(id__in=any_of(map(str, ids), "bigint")).update(
            cancelled_channels=CombinedExpression(F("cancelled_channels"), "||", more)
        )
    return [_on(ids, queues) for (_, queues), ids in alike.items() if queues]


def _cancelled_queues(run: Run) -> dict[str, str]:
    """The queues whose chunks stand only for cancelled channels, each with who asked."""
    live = {run.queue_for(each) for each in run.channels if each not in run.cancelled_channels}
    asked = {run.queue_for(each): actor for each, actor in run.cancelled_channels.items()}
    return {queue: actor for queue, actor in asked.items() if queue not in live}


def _skip_until(chunks: QuerySet[Chunk], actor: str, stop_at: float) -> int:
    stopped = 0
    while time.monotonic() < stop_at and (count := skip_some(chunks, actor)) is not None:
        stopped += count
    left = chunks.filter(started_at=None)
    with transaction.atomic():
        theirs = Broadcast.objects.filter(run__in=left.values("run")).order_by("id")
        ids = theirs.select_for_update(of=["self"]).values("id")
        Broadcast.objects.filter(id__in=ids).update(has_work=True)
    return stopped + int(left.aggregate(people=Sum("size", default=0))["people"])


def _on(run_ids: Collection[int], queues: Collection[str]) -> QuerySet[Chunk]:
    """By the first columns of the index by run."""
    runs = any_of(map(str, run_ids), "bigint")
    return Chunk.objects.filter(run__in=runs, state__in=ChunkState.values, queue__in=queues)
