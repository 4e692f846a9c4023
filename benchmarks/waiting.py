"""What a million waiting deliveries or runs cost urgent pushes, and a stack at rest."""

import time
from datetime import timedelta

from django.utils import timezone

from benchmarks import history, runs
from benchmarks.figures import Figures, Spread, Target, medians, with_limits
from benchmarks.latency import idle, prepare
from benchmarks.meter import Meter
from benchmarks.rig import Rig
from notifyhub.core import queues

LATER = 1_000_000
IDLE_SECONDS = 20
FEWEST_IDLE_SECONDS = 5  # Linux counts CPU in steps of 10 ms, so a shorter wait can show none
POLLING_ENDS = 25  # seconds after a worker's last message
LATENCIES = ("median, ms", "p99, ms")
NOISE = 1.25  # two measurements of the same stack may differ by this much


def later(rig: Rig) -> Figures:
    users = prepare(rig)
    before = medians([idle(rig, users) for _ in range(rig.runs)])
    rig.stack.stop("background")
    history.schedule(rig.scaled(LATER), timezone.now() + timedelta(days=1))
    rig.stack.start("background")
    after = medians([idle(rig, users) for _ in range(rig.runs)])
    shares = _cpu_at_rest(rig)
    busiest = sorted(shares, key=shares.__getitem__, reverse=True)[:5]
    return {
        "with nothing scheduled": before,
        "with a million scheduled": with_limits(after, {"p99, ms": 100}),
        "idle, % of a core": Target(Spread.of([sum(shares.values())]), 5, at_most=True),
        "the busiest": {kind: shares[kind] for kind in busiest},
    }


def waiting_runs(rig: Rig) -> Figures:
    def at_rest() -> Figures:
        shares = (sum(_cpu_at_rest(rig).values()) for _ in range(rig.runs))
        return {"idle, % of a core": Spread.of(shares)}

    def under_traffic() -> Figures:
        figures = medians([idle(rig, users) for _ in range(rig.runs)])
        return {name: figures[name] for name in LATENCIES}

    users = prepare(rig)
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
        time.sleep(max(IDLE_SECONDS * min(rig.scale, 1), FEWEST_IDLE_SECONDS))
    return {kind: 100 * cpu / meter.seconds for kind, cpu in meter.cpu_seconds.items()}
