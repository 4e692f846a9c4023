"""Counting a campaign's unsent deliveries from its counters, which is cheap at any size."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.db.models import OuterRef, Subquery

from notifyhub.campaigns import sql
from notifyhub.campaigns.models import Campaign
from notifyhub.delivery.models import Run
from notifyhub.delivery.statuses import WAITING
from notifyhub.monitoring.waiting.causes import Cause, Wait

OWN = (Cause.CAMPAIGN, Cause.CAMPAIGN_PAUSED)
LEFT = (Cause.SENDING, Cause.UNKNOWN, Cause.RECEIPT)


def completed(waits: Sequence[Wait]) -> list[Wait]:
    """Add the campaign deliveries that the bounded query did not read, and campaign names."""
    if not (runs := {wait.run for wait in waits if wait.run}):
        return list(waits)
    name = Campaign.objects.filter(id=OuterRef("campaign_id")).values("name")
    names = dict(Run.objects.filter(id__in=runs).values_list("id", Subquery(name)))
    read = [replace(wait, or_more=False) if _is_paced(wait) else wait for wait in waits]
    return [
        replace(wait, subject=names.get(wait.run) or "") if wait.run and wait.cause in OWN else wait
        for wait in (*read, *_unread(waits))
    ]


def _unread(waits: Sequence[Wait]) -> Iterator[Wait]:
    partial = {
        (wait.run, wait.queue): wait
        for wait in waits
        if _is_paced(wait) and (wait.or_more or wait.cause == Cause.CAMPAIGN_PAUSED)
    }
    if not partial:
        return
    runs = sql.array({run for run, _ in partial})
    rest: Counter[tuple[int | None, str]] = Counter()
    for run, channel, status, amount in sql.run("run_counts", runs=runs):
        rest[run, f"{channel}.bulk"] += amount * (status in WAITING)
    for wait in waits:
        rest[wait.run, wait.queue] -= wait.count * (wait.cause not in LEFT)
    for key, wait in partial.items():
        if rest[key] > 0:
            cause = wait.cause if wait.cause in OWN else Cause.CAMPAIGN
            yield replace(wait, cause=cause, count=rest[key], or_more=False)


def _is_paced(wait: Wait) -> bool:
    """Whether it was counted in one of its campaign's own stretches, of rows or of chunks."""
    return wait.stretch.startswith(f"{wait.queue} run {wait.run} ")
