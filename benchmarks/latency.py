"""Urgent pushes, from when each request was due until the sink had the push."""

import time
from datetime import timedelta

from django.utils import timezone

from benchmarks import history, launching, load, messages, people
from benchmarks.figures import Figures, Spread, Target, medians, with_limits
from benchmarks.meter import Meter
from benchmarks.rig import Rig
from benchmarks.tables import Written
from notifyhub.core import queues

URGENT = load.Stream(70, lambda _: ("code", "push"))
USERS = 50_000
SECONDS = 15
LATER = 1_000_000
IDLE_SECONDS = 20
POLLING_ENDS = 25  # seconds after a worker's last message
LATENCIES = ("median, ms", "p99, ms")
NOISE = 1.25  # two measurements of the same stack may differ by this much


def urgent(rig: Rig) -> Figures:
    """The campaign shares their channel and vendor."""
    users = _prepare(rig)
    launching.start_workers(rig, "offer")
    idle, busy, alone, shared = [], [], [], []
    for _ in range(rig.runs):
        idle.append(_idle(rig, users))
        alone.append(launching.send(rig, "offer").rate)
        campaign = launching.draft("offer")
        with load.running(rig, [URGENT], users) as due:
            launched = launching.launch(rig, campaign, users)
        rig.sink.wait_for(users + len(due))
        offers, arrived = messages.split(rig.sink.take())
        busy.append(load.percentiles(load.latencies(due, arrived)))
        shared.append(launching.result(launched, offers, range(users)).rate)
    kept = Spread.of(100 * b / a for a, b in zip(alone, shared, strict=True))
    return {
        "idle": with_limits(medians(idle), {"p99, ms": 100}),
        "during a campaign": with_limits(medians(busy), {"p99, ms": 500, "slowest, ms": 2000}),
        "campaign alone, a second": Spread.of(alone),
        "campaign beside them, a second": Spread.of(shared),
        "speed that it keeps, %": Target(kept, 50),
    }


def later(rig: Rig) -> Figures:
    users = _prepare(rig)
    before = medians([_idle(rig, users) for _ in range(rig.runs)])
    rig.stack.stop("background")
    history.schedule(rig.scaled(LATER), timezone.now() + timedelta(days=1))
    rig.stack.start("background")
    after = medians([_idle(rig, users) for _ in range(rig.runs)])
    shares = _cpu_at_rest(rig)
    busiest = sorted(shares, key=shares.__getitem__, reverse=True)[:5]
    return {
        "with nothing scheduled": before,
        "with a million scheduled": with_limits(after, {"p99, ms": 100}),
        "idle, % of a core": Target(Spread.of([sum(shares.values())]), 5, at_most=True),
        "the busiest": {kind: shares[kind] for kind in busiest},
    }


def waiting_runs(rig: Rig) -> Figures:
    from benchmarks import runs  # here, since the cases above also run on commits without sequences

    def at_rest() -> Figures:
        shares = (sum(_cpu_at_rest(rig).values()) for _ in range(rig.runs))
        return {"idle, % of a core": Spread.of(shares)}

    def under_traffic() -> Figures:
        figures = medians([_idle(rig, users) for _ in range(rig.runs)])
        return {name: figures[name] for name in LATENCIES}

    users = _prepare(rig)
    runs.apply_catalog(rig)
    before = {**under_traffic()}
    _cpu_at_rest(rig)  # it starts the other services
    time.sleep(POLLING_ENDS)
    before |= at_rest()
    runs.fill(rig.scaled(LATER), timezone.now() + timedelta(days=1))
    after = {**at_rest(), **under_traffic()}
    ratios = {name: Spread.of([after[name].median / before[name].median]) for name in before}
    return {
        "with none waiting": before,
        "with a million waiting": after,
        "times as much": with_limits(ratios, dict.fromkeys(ratios, NOISE)),
    }


def _cpu_at_rest(rig: Rig) -> dict[str, float]:
    """Of the whole stack, by service, in percent of a core."""
    names = ["web", "socket", "beat", *queues.needing_workers(set())]
    rig.stack.start(*names)
    time.sleep(5 * min(rig.scale, 1))  # the last pools are still starting
    kinds = {name: [rig.pid(name)] for name in ("postgres", "redis", *names)}
    with Meter(kinds) as meter:
        time.sleep(IDLE_SECONDS * min(rig.scale, 1))
    return {kind: 100 * cpu / meter.seconds for kind, cpu in meter.cpu_seconds.items()}


def _prepare(rig: Rig) -> int:
    users = rig.scaled(USERS)
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(users))
    rig.stack.start("web", "push.high", *launching.SCHEDULING)
    rig.sink.wait_for(len(load.run(rig, [URGENT], users, seconds=2 * min(rig.scale, 1))))
    rig.sink.take()
    return users


def _idle(rig: Rig, users: int) -> Figures:
    written = Written.now()
    kinds = {name: [rig.pid(name)] for name in ("web", "push.high")}
    with Meter(kinds | rig.servers()) as meter:
        due = load.run(rig, [URGENT], users, SECONDS * rig.scale)
        rig.sink.wait_for(len(due))
    _, arrived = messages.split(rig.sink.take())
    return {
        **load.percentiles(load.latencies(due, arrived)),
        "CPU a message, µs": meter.microseconds_each(len(due)),
        **written.since(len(due)),
    }
