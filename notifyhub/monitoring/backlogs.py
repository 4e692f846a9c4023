"""What waits on each queue and in the dead-letter queue. Every count stops at a limit."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from notifyhub.core import queues
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.statuses import Status
from notifyhub.monitoring import released, rollups, sql
from notifyhub.monitoring.findings import DEAD_LETTERS_READ
from notifyhub.monitoring.rollups import Name, Series

AT_A_GLANCE = 2000  # the most rows counted for a page or a scrape
MOST = 100_000  # the most rows counted in the background

# A campaign's deliveries are on a queue only once the pacer has moved them out of lane 3.
DUE = """
    SELECT name, (
        SELECT count(*) FROM (
            SELECT FROM delivery_streams(name) AS stream, LATERAL (
                SELECT FROM queue_delivery
                WHERE queue = name AND lane = stream.lane AND producer_id = stream.producer_id
                    AND blocked_by = stream.blocked_by
                    AND status IN ('scheduled', 'queued') AND due_at <= %(now)s
                ORDER BY due_at LIMIT %(most)s
            ) AS due
            LIMIT %(most)s
        ) AS backlog
    ), (SELECT min(due_at) FROM delivery_streams(name) WHERE due_at <= %(now)s)
    FROM unnest(%(queues)s::text[]) AS queues (name)
"""


@dataclass(frozen=True, slots=True)
class Backlog:
    depth: int
    age: timedelta  # of the oldest

    @property
    def or_more(self) -> bool:
        return self.depth in (AT_A_GLANCE, MOST)


def of_queues(now: datetime) -> dict[str, Backlog]:
    """Each queue's backlog, queried live so that it is right while aggregation is stopped."""
    found = {
        queue: _deepened(backlog, Series(Name.QUEUE_DEPTH, queue))
        for queue, backlog in _due(now, AT_A_GLANCE).items()
    }
    for queue, chunks in released.by_queue(now).items():
        rows = found[queue]
        found[queue] = Backlog(rows.depth + chunks.people, max(rows.age, now - chunks.since))
    return found


def of_dead_letters(now: datetime) -> Backlog:
    return _deepened(_dead(now, AT_A_GLANCE), Series(Name.DEAD_DEPTH))


def archive_age(now: datetime) -> timedelta:
    """How far the archiver is behind."""
    oldest = sql.run("longest_unarchived", before=now)
    return now - oldest[0][0] if oldest else timedelta()


def levels(now: datetime) -> dict[Series, int]:
    dead = _dead(now, MOST)
    return {
        Series(Name.DEAD_DEPTH): dead.depth,
        Series(Name.DEAD_AGE): int(dead.age.total_seconds()),
        **{  # smaller depths are counted live by `of_queues`
            Series(Name.QUEUE_DEPTH, queue): due.depth if due.depth >= AT_A_GLANCE else 0
            for queue, due in _due(now, MOST).items()
        },
    }


def _deepened(backlog: Backlog, counted: Series) -> Backlog:
    if backlog.depth < AT_A_GLANCE:
        return backlog
    return replace(backlog, depth=max(backlog.depth, rollups.totals(counted.name)[counted]))


def _due(now: datetime, most: int) -> dict[str, Backlog]:
    rows = sql.run_text(DUE, {"queues": list(queues.SENDING), "now": now, "most": most})
    found = {name: Backlog(n, now - (oldest or now)) for name, n, oldest in rows}
    return {queue: found[queue] for queue in queues.SENDING}


def _dead(now: datetime, most: int) -> Backlog:
    letters = Delivery.objects.filter(status=Status.DEAD).order_by("id")
    deaths = list(letters.values_list("updated_at", flat=True)[:DEAD_LETTERS_READ])
    depth = len(deaths) if len(deaths) < DEAD_LETTERS_READ else letters.values("id")[:most].count()
    return Backlog(depth, now - min([now, *deaths]))
