"""Notifications through the API: how fast it accepts them, a steady mix, and a burst."""

import asyncio
import statistics
from collections.abc import Sequence

from benchmarks import archiving, launching, load, messages, people
from benchmarks.figures import Figures, Invalid, Spread, Target, medians, with_limits
from benchmarks.meter import Meter
from benchmarks.rig import Rig
from benchmarks.tables import Written, growth_since, sizes
from notifyhub.delivery.models import Notification

USERS = 100_000
SENDERS = ("push.high", "push.bulk", "email.high", "email.bulk", "sms.high")
# Of ten messages in batches. Single calls are all urgent, on the same channels.
MIX = (
    *[("order", "push")] * 3,
    *[("news", "push")] * 4,
    ("order", "email"),
    ("news", "email"),
    ("order", "sms"),
)
STEADY_RATES = (600, 500, 400, 300, 200, 100)  # the target, and then what is tried in its place
STEADY_SINGLES = 70
STEADY_SECONDS, TRIAL_SECONDS = 600, 20
TRIAL_P99 = 1200  # ms; a backlog that grows slowly has no time to reach the target's 2 s
DISK_RATE, DISK_SECONDS = 300, 60  # a rate that version 0.1.0 keeps up with too
BURST = load.Stream(3000, lambda _: ("news", "push"), batch=500)
BURST_SECONDS = 10
SINGLES, BATCHED = 1500, 20_000
CLIENTS = 4


def accept(rig: Rig) -> Figures:
    """Nothing is sent. Clients wait for each answer, as many as the web process has threads."""
    users = _prepare(rig)
    single = load.Stream(0, BURST.kind)
    batch = batches(rig)
    accept_many(rig, single, users, 50)
    runs = [
        (accept_many(rig, single, users, SINGLES), accept_many(rig, batch, users, BATCHED))
        for _ in range(rig.runs)
    ]
    ratios = Spread.of(many["a second"] / one["a second"] for one, many in runs)
    return {
        "single calls": medians([one for one, _ in runs]),
        f"batches of {batch.batch}": medians([many for _, many in runs]),
        "times as many in batches": Target(ratios, 10),
    }


def steady(rig: Rig) -> Figures:
    """One run, at the highest rate that passes a trial. Latency includes the vendor's 200 ms."""
    rig.sink.serve("apns", "sendgrid", "twilio", slowly=True)
    users = _prepare(rig, *SENDERS, *launching.SCHEDULING)
    _play(rig, _mix(STEADY_RATES[-1]), users, 3)
    trials = {}
    for rate in STEADY_RATES:
        _, trial = _play(rig, _mix(rate), users, TRIAL_SECONDS * rig.scale)
        trials[f"at {rate}"] = trial["p99, ms"]
        if trial["p99, ms"] < TRIAL_P99:
            break
    waits, figures = _play(rig, _mix(rate), users, STEADY_SECONDS * rig.scale)
    tenth = len(waits) // 10 + 1
    first, last = statistics.median(waits[:tenth]), statistics.median(waits[-tenth:])
    return {
        "p99 of each trial, ms": trials,
        "a second": Target(Spread.of([rate]), STEADY_RATES[0]),
        **with_limits(medians([figures]), {"p99, ms": 2000}),
        "median in the first tenth, ms": first,
        "median in the last tenth, ms": Target(Spread.of([last]), round(1.5 * first), at_most=True),
    }


def steady_disk(rig: Rig) -> Figures:
    """One run. The queue's pages are used again, so its size does not count as growth."""
    rig.sink.serve("apns", "sendgrid", "twilio", slowly=True)
    users = _prepare(rig, *SENDERS, *launching.SCHEDULING)
    _play(rig, _mix(STEADY_RATES[-1]), users, 3)
    archiving.catch_up()
    written, before = Written.from_checkpoint(), sizes()
    count = len(_play(rig, _mix(DISK_RATE), users, DISK_SECONDS * rig.scale)[0])
    queue_size = sizes()["queue"]
    archiving.catch_up()
    growth = growth_since(before, count)
    return {
        "messages": count,
        "lasting disk a message, bytes": sum(growth.values()) - growth["queue"],
        "growth a message, bytes": growth,
        "the queue under load, MB": queue_size / 1e6,
        "WAL a message, bytes": written.since(count)["WAL a message, bytes"],
    }


def burst(rig: Rig) -> Figures:
    users = _prepare(rig, "push.bulk", *launching.SCHEDULING)
    _play(rig, [BURST], users, 0.3)
    seconds = BURST_SECONDS * rig.scale
    return medians([_play(rig, [BURST], users, seconds)[1] for _ in range(rig.runs)])


def _mix(rate: int) -> list[load.Stream]:
    return [
        load.Stream(STEADY_SINGLES, lambda number: ("code", MIX[number % len(MIX)][1])),
        load.Stream(rate - STEADY_SINGLES, lambda number: MIX[number % len(MIX)], batch=100),
    ]


def _prepare(rig: Rig, *processes: str) -> int:
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(rig.scaled(USERS)))
    rig.stack.start("web", *processes)
    return rig.scaled(USERS)


def _play(
    rig: Rig, streams: Sequence[load.Stream], users: int, seconds: float
) -> tuple[list[float], Figures]:
    """Void unless every message is accepted and arrives once."""
    kinds = {
        "web": [rig.pid("web")],
        "workers": [pid for name in SENDERS if (pid := rig.stack.pid(name))],
        "beat and ticks": [rig.pid(name) for name in launching.SCHEDULING],
    }
    written = Written.now()
    with Meter(kinds | rig.servers()) as meter:
        due = load.run(rig, streams, users, seconds)
        rig.sink.wait_for(len(due))
    _, arrived = messages.split(rig.sink.take())
    waits = load.latencies(due, arrived)
    return waits, {
        **load.percentiles(waits),
        "first due to last sent, s": max(arrived.values()) - min(due.values()),
        "CPU a message, µs": meter.microseconds_each(len(due)),
        "largest worker, MB": meter.peak_mb["workers"],
        "Redis, MB": meter.peak_mb["redis"],
        **written.since(len(due)),
    }


def batches(rig: Rig) -> load.Stream:
    return load.Stream(0, BURST.kind, batch=max(2, min(BURST.batch, rig.scaled(BATCHED))))


def accept_many(rig: Rig, stream: load.Stream, users: int, count: int) -> Figures:
    requests = [load.request(stream, users)[1:] for _ in range(0, rig.scaled(count), stream.batch)]
    before = Notification.objects.count()
    meter = post_all(rig, requests)
    count = len(requests) * stream.batch
    if (stored := Notification.objects.count() - before) != count:
        raise Invalid(f"{stored:,} of {count:,} notifications were stored.")
    return {"a second": count / meter.seconds, "CPU each, µs": meter.microseconds_each(count)}


def post_all(rig: Rig, requests: Sequence[tuple[str, bytes]]) -> Meter:
    unsent = iter(requests)

    async def client() -> None:
        async with load.session(rig) as web:
            for route, body in unsent:
                await load.post(web, route, body)

    async def clients() -> None:
        await asyncio.gather(*(client() for _ in range(CLIENTS)))

    with Meter({"web": [rig.pid("web")], "postgres": [rig.pid("postgres")]}) as meter:
        asyncio.run(clients())
    return meter
