"""Events and due runs, each beside notifications through the batch API. Nothing bulk is sent."""

import json
from collections.abc import Iterator
from itertools import count

from django.db.models import Sum
from django.utils import timezone

from benchmarks import launching, load, messages, people, runs, traffic
from benchmarks.figures import Figures, Invalid, Spread, Target, medians, with_limits
from benchmarks.latency import URGENT
from benchmarks.meter import Meter
from benchmarks.processes import wait_until
from benchmarks.rig import Rig
from notifyhub.delivery.models import Notification
from notifyhub.delivery.queue.wakeups import wake_sequences
from notifyhub.sequences import controls
from notifyhub.sequences.models import RunTally

USERS = 100_000
DUE = 100_000
FEW = 0.1  # of those, for the memory to compare with
KINDS = {"left": "that start a run", "bought": "that stop one", "viewed": "that do neither"}


def events(rig: Rig) -> Figures:
    users = _prepare(rig)
    size, numbers = rig.scaled(traffic.BATCHED), count()
    rounds = []
    for _ in range(rig.runs + 1):  # the first warms the process
        own = [next(numbers) for _ in range(size)]
        figures = {"notifications": _batch_api(rig, users)}
        for name, kind in KINDS.items():
            meter = traffic.post_all(rig, list(_event_batches(rig, name, own, users)))
            figures[f"events {kind}"] = _figures(meter, size)
        rounds.append(figures)
    if {_counted(name) for name in ("started", "stopped", "goal_met")} != {size * len(rounds)}:
        raise Invalid("The events did not start and stop a run each.")
    ratios = {
        f"events {kind}": Target(
            Spread.of(_ratio(each[f"events {kind}"], each["notifications"]) for each in rounds[1:]),
            1,
        )
        for kind in KINDS.values()
    }
    return {**medians(rounds[1:]), "times as fast as notifications": ratios}


def due(rig: Rig) -> Figures:
    users, size = _prepare(rig, "push.high", *launching.SCHEDULING), rig.scaled(DUE)
    _batch_api(rig, users)
    few = [_advance(rig, rig.scaled(round(DUE * FEW))) for _ in range(2)][-1]
    rounds = [(_batch_api(rig, users), _advance(rig, size)) for _ in range(rig.runs)]
    memory = Spread.of(many["largest worker, MB"] / few["largest worker, MB"] for _, many in rounds)

    _make_due(size)
    with load.running(rig, [URGENT], users) as posted:
        beside = _take_steps(rig, size)
    rig.sink.wait_for(len(posted))
    waits = load.percentiles(load.latencies(posted, messages.split(rig.sink.take())[1]))
    return {
        "batch API": medians([api for api, _ in rounds]),
        f"{size:,} runs due at once": medians([many for _, many in rounds]),
        "times the batch API": Target(Spread.of(_ratio(many, api) for api, many in rounds), 0.5),
        "memory, times that for a tenth": Target(memory, 1.1, at_most=True),
        "70 urgent a second meanwhile": with_limits(medians([waits]), {"p99, ms": 500}),
        "runs a second beside them": beside["a second"],
    }


def _prepare(rig: Rig, *processes: str) -> int:
    runs.apply_catalog(rig)
    people.copy_users(range(rig.scaled(USERS)))
    rig.stack.start("web", *processes)
    return rig.scaled(USERS)


def _batch_api(rig: Rig, users: int) -> Figures:
    return traffic.accept_many(rig, traffic.batches(rig), users, traffic.BATCHED)


def _event_batches(
    rig: Rig, name: str, numbers: list[int], users: int
) -> Iterator[tuple[str, bytes]]:
    size = traffic.batches(rig).batch
    for start in range(0, len(numbers), size):
        batch = [
            {
                "name": name,
                "user_id": str(number * 7919 % users),
                "idempotency_key": f"{name}-{number}",
                "data": {"number": number, "headline": "Your order", "code": "8812"},
            }
            for number in numbers[start : start + size]
        ]
        yield "/api/v1/events/batch", json.dumps({"events": batch}).encode()


def _advance(rig: Rig, size: int) -> Figures:
    _make_due(size)
    return _take_steps(rig, size)


def _make_due(size: int) -> None:
    controls.pause(runs.NAME, "bench")
    runs.fill(size, timezone.now())


def _take_steps(rig: Rig, size: int) -> Figures:
    offers = Notification.objects.filter(type="offer")
    before, sent = offers.count(), _counted("sent:1")
    with Meter({"workers": [rig.pid("background")], "postgres": [rig.pid("postgres")]}) as meter:
        controls.resume(runs.NAME)
        wake_sequences()
        while (seen := _counted("sent:1")) < sent + size:
            wait_until(lambda: _counted("sent:1") > seen, "the runs to advance", every=0.05)
    if (made := offers.count() - before) != size:
        raise Invalid(f"{size:,} runs made {made:,} notifications.")
    return {**_figures(meter, size), "largest worker, MB": meter.peak_mb["workers"]}


def _counted(name: str) -> int:
    return int(RunTally.objects.filter(name=name).aggregate(all=Sum("count", default=0))["all"])


def _figures(meter: Meter, size: int) -> Figures:
    return {"a second": size / meter.seconds, "CPU each, µs": meter.microseconds_each(size)}


def _ratio(one: Figures, other: Figures) -> float:
    return float(one["a second"] / other["a second"])
