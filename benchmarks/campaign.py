"""A campaign to a million users through real workers, with urgent messages sent during it."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from django.db import connection

from benchmarks import launching, load, messages, people
from benchmarks.figures import Figures, Spread, Target, medians, with_limits
from benchmarks.processes import wait_until
from benchmarks.rig import Rig
from benchmarks.serial_stages import WORKERS
from notifyhub.campaigns import lifecycle
from notifyhub.campaigns.counts import with_counts
from notifyhub.campaigns.forecast import EXACT_UP_TO, forecast
from notifyhub.campaigns.models import Campaign, Expansion

USERS = 1_000_000
URGENT = load.Stream(10, lambda _: ("code", "push"))


def measure(rig: Rig) -> Figures:
    """One run, since it takes minutes. Urgent messages share the campaign's channel and vendor."""
    users = rig.scaled(USERS)
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(users))
    campaign, few = launching.draft("offer"), launching.draft("offer", EXACT_UP_TO)
    forecasts = {
        "forecast for everyone, s": _at_most(_seconds(lambda: forecast(campaign)), 10),
        "largest exact forecast, s": _at_most(_seconds(lambda: forecast(few)), 10),
    }
    launching.start_workers(rig, "offer", "web", "push.high")
    rig.sink.wait_for(len(load.run(rig, [URGENT], users, seconds=1)))
    rig.sink.take()

    with ThreadPoolExecutor(1) as thread, load.running(rig, [URGENT], users) as due:
        following = thread.submit(_follow, campaign)
        launched = launching.launch(rig, campaign, users)
    expanded, counting = following.result()
    rig.sink.wait_for(users + len(due))
    offers, arrived = messages.split(rig.sink.take())
    urgent = medians([load.percentiles(load.latencies(due, arrived))])
    memory = launched.meter.peak_mb
    return forecasts | {
        "users": users,
        "recipients expanded a second": Target(
            Spread.of([users / (expanded - launched.at)]), 30_000
        ),
        "launch to first message, s": _at_most(min(o.at for o in offers) - launched.at, 2),
        "messages a second": launching.result(launched, offers, range(users)).rate,
        "reading its counts, s": counting,
        "urgent messages": with_limits(urgent, {"slowest, ms": 2000}),
        "largest worker, MB": _at_most(max(memory[kind] for kind in ("workers", *WORKERS)), 250),
        "CPU a message, µs": launched.meter.microseconds_each(users),
        "expanded a second, with nothing sent": users / _expand_alone(rig),
    }


def _follow(campaign: Campaign) -> tuple[float, float]:
    """When it was expanded, and how long reading its counts took then."""
    with closing(connection):
        wait_until_expanded(campaign)
        return time.time(), _seconds(lambda: with_counts([Campaign.objects.get(pk=campaign.pk)]))


def _expand_alone(rig: Rig) -> float:
    """In seconds, with nothing being sent."""
    rig.stack.stop("push.bulk")
    campaign = launching.draft("offer")
    lifecycle.launch(campaign.pk)
    return _seconds(lambda: wait_until_expanded(campaign))


def wait_until_expanded(campaign: Campaign) -> None:
    """For as long as it advances."""
    expansions = Expansion.objects.filter(run__campaign_id=campaign.pk)
    wait_until(expansions.exists, "the run to start")
    while not (expansion := expansions.get()).done:
        wait_until(expansions.filter(cursor__gt=expansion.cursor).exists, "a chunk", every=0.2)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _at_most(measured: float, goal: float) -> Target:
    return Target(Spread.of([measured]), goal, at_most=True)
