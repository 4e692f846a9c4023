"""Dropping a day of five million deliveries from the log, during a campaign and urgent messages."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

from django.db import connection

from benchmarks import launching, load, messages, old_log, people
from benchmarks.campaign import URGENT
from benchmarks.figures import Figures, Invalid, medians, with_limits
from benchmarks.filling import execute
from benchmarks.meter import Meter
from benchmarks.processes import wait_until
from benchmarks.rig import Rig
from benchmarks.tables import sizes
from notifyhub.delivery.log import partitions

DELIVERIES = 5_000_000
DAYS_AGO = 60  # so that retention does not drop it first
USERS, FEWEST = 100_000, 20_000
AFTERMATH = 1.0  # seconds after the drop that count as part of it
CPU, GAP = "PostgreSQL's CPU, s", "longest gap in sending, ms"


class Dropped(NamedTuple):
    began: float
    ended: float
    cpu_seconds: float


def measure(rig: Rig) -> Figures:
    """One run."""
    users = max(rig.scaled(USERS), FEWEST)
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(users))
    old_log.fill(max(rig.scaled(DELIVERIES), 1000), [DAYS_AGO])
    size = sizes()["log"]
    launching.start_workers(rig, "offer", "web", "push.high")
    rig.sink.wait_for(len(load.run(rig, [URGENT], users, seconds=1)))
    rig.sink.take()

    campaign = launching.draft("offer")
    with ThreadPoolExecutor(1) as thread, load.running(rig, [URGENT], users) as due:
        dropping = thread.submit(_drop, users // 4)
        launched = launching.launch(rig, campaign, users)
    drop = dropping.result()
    rig.sink.wait_for(users + len(due))
    offers, arrived = messages.split(rig.sink.take())
    launching.result(launched, offers, range(users))
    times, end = sorted(offer.at for offer in offers), drop.ended + AFTERMATH
    if not times[0] < drop.began < drop.ended < times[-1]:
        raise Invalid("The campaign did not last through the drop.")
    during = {number: at for number, at in due.items() if drop.began - AFTERMATH < at < end}
    figures = {
        "the day, MB": size / 1e6,
        "seconds": drop.ended - drop.began,
        CPU: drop.cpu_seconds,
        GAP: _longest(gap for gap in pairwise(times) if gap[1] > drop.began and gap[0] < end),
        "longest gap before it, ms": _longest(pairwise(at for at in times if at < drop.began)),
        "slowest urgent message, ms": 1000 * max(arrived[n] - at for n, at in during.items()),
    }
    return with_limits(medians([figures]), {CPU: 1, GAP: 500})


def _drop(after: int) -> Dropped:
    """Its CPU is that of the session that drops, which also removes the files."""
    with closing(connection):
        sent = "SELECT sum(amount) FROM delivery_total WHERE name = 'sent'"
        wait_until(lambda: (execute(sent)[0][0] or 0) > after, "the campaign", every=0.1)
        day = partitions.spans(partitions.MESSAGES)[0]
        [(pid,)] = execute("SELECT pg_backend_pid()")
        with Meter({"session": [pid]}) as meter:
            began = time.time()
            wait_until(lambda: partitions.drop(partitions.MESSAGES, day), "the drop", every=0.1)
        return Dropped(began, time.time(), meter.cpu_seconds["session"])


def _longest(gaps: Iterable[tuple[float, float]]) -> float:
    return 1000 * max((later - earlier for earlier, later in gaps), default=0)
