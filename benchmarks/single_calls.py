"""The highest rate of single calls that reach the vendor with a p99 under 2 s."""

import math
import statistics
from collections.abc import Callable, Sequence

from benchmarks import launching, load, messages, people
from benchmarks.figures import Figures, Spread, Target, medians
from benchmarks.meter import Meter
from benchmarks.rig import Rig
from benchmarks.tables import Written
from benchmarks.traffic import MIX, SENDERS

USERS = 50_000
AIM = 600  # a second
FIRST_RATE, LOWEST_RATE = 300, 10
PRECISION = 1.1  # the search ends when a rate that fails is this close to one that passes
SECONDS = 20
MOST_P99 = 2000  # ms
# A backlog that grows slowly has no time to reach that p99. So the wait must also not grow by more
# than this part of a trial's length.
MOST_GROWTH = 0.05

Kind = Callable[[int], tuple[str, str]]


def pushes(rig: Rig) -> Figures:
    return _measure(rig, lambda _: ("order", "push"), ["push.high"])


def mix(rig: Rig) -> Figures:
    """The types, channels and slow vendors of `steady`."""
    rig.sink.serve("apns", "sendgrid", "twilio", slowly=True)
    return _measure(rig, lambda number: MIX[number % len(MIX)], SENDERS)


def highest(passes: Callable[[int], bool]) -> int:
    """Doubles or halves the rate until one passes and one fails, then bisects. 0 if none passes."""
    low, high, rate = 0, math.inf, FIRST_RATE
    while high > low * PRECISION and rate >= LOWEST_RATE:
        low, high = (rate, high) if passes(rate) else (low, rate)
        rate = 2 * low if high == math.inf else round(math.sqrt(low * high) or high / 2)
    return low


def _measure(rig: Rig, kind: Kind, senders: Sequence[str]) -> Figures:
    users = rig.scaled(USERS)
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(users))
    rig.stack.start("web", *senders, *launching.SCHEDULING)
    rig.sink.wait_for(len(load.run(rig, [load.Stream(70, kind)], users, 3 * min(rig.scale, 1))))
    rig.sink.take()

    def search() -> Figures:
        trials: dict[int, Figures] = {0: {}}

        def passes(rate: int) -> bool:
            trial = trials[rate] = _trial(rig, load.Stream(rate, kind), users, senders)
            keeps_up = trial["growth of the wait, ms"] < 1000 * SECONDS * rig.scale * MOST_GROWTH
            return bool(keeps_up and trial["p99, ms"] < MOST_P99)

        rate = highest(passes)
        return {"a second": rate, "at that rate": trials[rate]}

    runs = [search() for _ in range(rig.runs)]
    return {
        "a second": Target(Spread.of(run["a second"] for run in runs), AIM),
        "at that rate": medians([run["at that rate"] for run in runs if run["a second"]] or [{}]),
    }


def _trial(rig: Rig, stream: load.Stream, users: int, senders: Sequence[str]) -> Figures:
    kinds = {"web": [rig.pid("web")], "workers": [rig.pid(name) for name in senders]}
    written = Written.now()
    with Meter(kinds | rig.servers()) as meter:
        due = load.run(rig, [stream], users, SECONDS * rig.scale)
        rig.sink.wait_for(len(due))
    waits = load.latencies(due, messages.split(rig.sink.take())[1])
    tenth = len(waits) // 10 + 1
    first, last = statistics.median(waits[:tenth]), statistics.median(waits[-tenth:])
    return {
        **load.percentiles(waits),
        "growth of the wait, ms": last - first,
        "CPU a call, µs": meter.microseconds_each(len(due)),
        **written.since(len(due)),
    }
