"""Counts of everything that is waiting, with the cause and the age. Senders keep no counters.

Each reader queries a bounded number of rows, so the counts work while workers are down. For larger
backlogs, the background worker counts further and stores the result.
"""

import time
from datetime import datetime, timedelta

from pydantic import TypeAdapter

from notifyhub.monitoring.models import DeepCount
from notifyhub.monitoring.waiting import broadcasts, campaigns, chunks, deliveries, work
from notifyhub.monitoring.waiting.causes import Cause, Wait, totals

AT_A_GLANCE = 2000  # the most rows of one index range read for a page, scrape or alert
MOST = 100_000  # the most rows of one index range read in the background
REST = 25  # rest this many times a deep count's duration, to use at most 4% of a database core
TRUSTED_FOR = timedelta(minutes=1)  # after the next count was due

_stored = TypeAdapter(list[Wait])


def read(now: datetime) -> list[Wait]:
    """One `Wait` for each queue, cause and subject, in the order of the causes."""
    waits = _count(now, AT_A_GLANCE)
    if deep := {wait.stretch for wait in waits if wait.or_more}:
        waits = _deepened(waits, deep, now)
    waits = campaigns.completed(waits)
    merged = totals(waits, lambda wait: (Cause.values.index(wait.cause), wait.queue, wait.subject))
    return [merged[key] for key in sorted(merged)]


def count_deeply(now: datetime) -> None:
    if DeepCount.objects.filter(next_at__gt=now).exists():
        return
    if deep := {wait.stretch for wait in _count(now, AT_A_GLANCE) if wait.or_more}:
        began = time.monotonic()
        waits = [wait for wait in _count(now, MOST) if wait.stretch in deep]
        next_at = now + timedelta(seconds=time.monotonic() - began) * REST
        values = {"waits": _stored.dump_python(waits, mode="json"), "next_at": next_at}
        DeepCount.objects.update_or_create(id=1, defaults=values)
    else:
        DeepCount.objects.all().delete()


def _count(now: datetime, most: int) -> list[Wait]:
    return [
        wait for kind in (deliveries, chunks, broadcasts, work) for wait in kind.count(now, most)
    ]


def _deepened(fresh: list[Wait], deep: set[str], now: datetime) -> list[Wait]:
    """Merge in the stored deep count. The larger figure wins, so a new backlog shows at once."""
    recent = DeepCount.objects.filter(next_at__gt=now - TRUSTED_FOR)
    counted = _stored.validate_python(recent.values_list("waits", flat=True).first() or [])
    waits: dict[tuple[object, ...], Wait] = {}
    for source in (fresh, [wait for wait in counted if wait.stretch in deep]):
        for key, wait in totals(source, _identity).items():
            if key not in waits or wait.count >= waits[key].count:
                waits[key] = wait
    return list(waits.values())


def _identity(wait: Wait) -> tuple[object, ...]:
    return wait.stretch, wait.queue, wait.cause, wait.subject, wait.run
