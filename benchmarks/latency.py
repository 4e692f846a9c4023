"""Urgent pushes, from when each request was due until the sink had the push."""

from benchmarks import launching, load, messages, people
from benchmarks.figures import Figures, Spread, Target, medians, with_limits
from benchmarks.meter import Meter
from benchmarks.rig import Rig
from benchmarks.tables import Written

URGENT = load.Stream(70, lambda _: ("code", "push"))
USERS = 50_000
SECONDS = 15


def urgent(rig: Rig) -> Figures:
    """The campaign shares their channel and vendor."""
    users = prepare(rig)
    launching.start_workers(rig, "offer")
    quiet, busy, alone, shared = [], [], [], []
    for _ in range(rig.runs):
        quiet.append(idle(rig, users))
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
        "idle": with_limits(medians(quiet), {"p99, ms": 100}),
        "during a campaign": with_limits(medians(busy), {"p99, ms": 500, "slowest, ms": 2000}),
        "campaign alone, a second": Spread.of(alone),
        "campaign beside them, a second": Spread.of(shared),
        "speed that it keeps, %": Target(kept, 50),
    }


def prepare(rig: Rig) -> int:
    users = rig.scaled(USERS)
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(users))
    rig.stack.start("web", "push.high", *launching.SCHEDULING)
    rig.sink.wait_for(len(load.run(rig, [URGENT], users, seconds=2 * min(rig.scale, 1))))
    rig.sink.take()
    return users


def idle(rig: Rig, users: int) -> Figures:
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
