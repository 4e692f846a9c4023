"""How fast the sink is, to show that it is not what the other cases measure."""

import time
from uuid import uuid4

from benchmarks.figures import Figures, Invalid, medians
from benchmarks.meter import Meter
from benchmarks.rig import Rig
from notifyhub.providers.calls import HttpCall
from notifyhub.providers.config import configured_providers
from notifyhub.providers.messages import Push
from notifyhub.providers.transport import Transport

REQUESTS = 100_000


def measure(rig: Rig) -> Figures:
    return medians([_flood(rig, rig.scaled(REQUESTS)) for _ in range(rig.runs)])


def _flood(rig: Rig, count: int) -> Figures:
    """One prepared push, again and again, with no database behind it."""
    apns = next(provider for provider in configured_providers() if provider.name == "apns")
    push = Push(
        id=uuid4(),
        address="ab" * 32,
        title="Spring sale",
        body="Use code SPRING.",
        collapse_id="sale",
        receipt="",
    )
    call = apns.prepare(push)
    assert isinstance(call, HttpCall)
    transport = Transport()
    with Meter({"sink": rig.sink.pids}) as meter:
        for key in range(count):
            transport.start(key, call, time.monotonic() + 600)
        while len(transport):
            transport.collect(1)
        rig.sink.wait_for(count)
    transport.close()
    if (received := len(rig.sink.take())) != count:
        raise Invalid(f"The sink logged {received:,} of {count:,} requests.")
    cpu = meter.cpu_seconds["sink"]
    return {
        "requests a second from one client": count / meter.seconds,
        "CPU a request, µs": 1e6 * cpu / count,
        "requests a second of its CPU": count / cpu if cpu else float("inf"),
    }
