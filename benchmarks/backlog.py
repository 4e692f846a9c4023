"""Timing a warm worker from the moment it may start on a backlog until all of it is recorded."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks import people
from benchmarks.figures import Figures, medians
from benchmarks.meter import Meter
from benchmarks.processes import frozen, wait_until
from benchmarks.rig import Rig
from benchmarks.sink import Arrival, check_pushes


@dataclass(frozen=True)
class Drained:
    messages: int  # that the sink received
    seconds: float
    meter: Meter

    @property
    def rate(self) -> float:
        return self.messages / self.seconds

    @property
    def cpu_each(self) -> float:
        return self.meter.microseconds_each(self.messages)["all"]


def drain_offers(
    rig: Rig,
    worker: int,
    *,
    fill: Callable[[], object],
    reaching: Sequence[int],
    is_recorded: Callable[[], bool],
    others: Mapping[str, Sequence[int]] | None = None,
    check: Callable[[list[Arrival]], None] | None = None,
) -> Drained:
    """`reaching` are the users who must get the offer, and `others` more processes to meter."""
    meter = Meter({"workers": [worker], **(others or {}), **rig.servers()})
    with ExitStack() as metering:
        with frozen(worker):
            fill()
            metering.enter_context(meter)
        rig.sink.wait_for(len(reaching))
        wait_until(is_recorded, "every outcome to be recorded")
    arrivals = rig.sink.take()
    if check:
        check(arrivals)
    else:
        check_pushes(arrivals, {people.token(user): people.offer_text(user) for user in reaching})
    return Drained(len(arrivals), meter.seconds, meter)


def summary(runs: Sequence[Drained]) -> Figures:
    return medians(
        [
            {
                "received by the sink": run.messages,
                "messages a second": run.rate,
                "CPU a message, µs": run.meter.microseconds_each(run.messages),
                "largest worker, MB": run.meter.peak_mb["workers"],
            }
            for run in runs
        ]
    )
