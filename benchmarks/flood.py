"""One producer's messages while another floods the same queue."""

import asyncio
import time

from benchmarks import launching, load, messages, people
from benchmarks.figures import Figures, medians, with_limits
from benchmarks.processes import wait_until
from benchmarks.rig import Rig
from notifyhub.producers.keys import create_key

USERS = FLOOD = 50_000
BATCH, CLIENTS = 1000, 4
IDLE_SECONDS = 10
TYPES = {"ordinary": "order", "critical": "code"}
# The other producer's calls. Even numbers are ordinary, and odd ones critical.
QUIET = load.Stream(20, lambda number: (list(TYPES.values())[number % 2], "push"))


def measure(rig: Rig) -> Figures:
    """The vendor takes 200 ms to answer, which the waits include."""
    users = rig.scaled(USERS)
    rig.sink.serve("apns", slowly=True)
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(users))
    rig.stack.start("web", "push.high", *launching.SCHEDULING)
    key = create_key("flood")
    _idle(rig, users, 2)
    idle = medians([_idle(rig, users, IDLE_SECONDS) for _ in range(rig.runs)])
    busy = medians([_flooded(rig, users, key) for _ in range(rig.runs)])
    twice_idle = round(2 * idle["critical"]["p99, ms"].median)
    return {
        "idle": idle,
        "during the flood": {
            "ordinary": with_limits(busy["ordinary"], {"slowest, ms": 2000}),
            "critical": with_limits(busy["critical"], {"p99, ms": twice_idle}),
        },
        "the flood, a second": busy["a second"],
    }


def _idle(rig: Rig, users: int, seconds: float) -> Figures:
    due = load.run(rig, [QUIET], users, max(seconds * min(rig.scale, 1), 0.5))
    rig.sink.wait_for(len(due))
    return load.percentiles_by_kind(TYPES, due, messages.split(rig.sink.take())[1])


def _flooded(rig: Rig, users: int, key: str) -> Figures:
    size = rig.scaled(FLOOD)
    stream = load.Stream(0, lambda _: ("order", "push"), batch=max(2, min(BATCH, size)))
    requests = [load.request(stream, users) for _ in range(0, size, stream.batch)]
    flood = [number for numbers, _, _ in requests for number in numbers]
    unsent = iter(requests)

    async def client() -> None:
        async with load.session(rig, key) as web:
            for _, route, body in unsent:
                await load.post(web, route, body)

    async def clients() -> None:
        await asyncio.gather(*(client() for _ in range(CLIENTS)))

    with load.running(rig, [QUIET], users) as due:
        began = time.time()
        asyncio.run(clients())
        wait_until(lambda: len(due) >= len(TYPES), "the other producer's first calls")
        rig.sink.wait_for(len(flood))
    rig.sink.wait_for(len(flood) + len(due))
    _, arrived = messages.split(rig.sink.take())
    waits = load.latencies(dict.fromkeys(flood, began), {n: arrived.pop(n) for n in flood})
    return {
        **load.percentiles_by_kind(TYPES, due, arrived),
        "a second": 1000 * len(flood) / max(waits),
    }
