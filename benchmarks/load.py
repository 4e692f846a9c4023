"""An open loop: each request leaves when it is due, whatever became of those before it."""

import asyncio
import json
import statistics
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from threading import Event
from typing import Any

import aiohttp

from benchmarks.figures import Invalid
from benchmarks.processes import TIMEOUT
from benchmarks.rig import Rig

_numbers = count()


@dataclass(frozen=True)
class Stream:
    """`rate` notifications a second, as single calls or in batches."""

    rate: float
    kind: Callable[[int], tuple[str, str]]  # the type and channel of the message with this number
    batch: int = 1


def request(stream: Stream, users: int) -> tuple[list[int], str, bytes]:
    """The numbers of its messages, its route and its body."""
    numbers = [next(_numbers) for _ in range(stream.batch)]
    events = [_event(number, *stream.kind(number), users) for number in numbers]
    if stream.batch == 1:
        return numbers, "/api/v1/notifications", json.dumps(events[0]).encode()
    return numbers, "/api/v1/notifications/batch", json.dumps({"notifications": events}).encode()


def _event(number: int, type: str, channel: str, users: int) -> dict[str, Any]:
    return {
        "type": type,
        "user_id": str(number * 7919 % users),  # a prime, which scatters them over the table
        "channels": [channel],
        "idempotency_key": f"message-{number}",
        "data": {"number": number, "headline": "Your order", "code": "8812"},
    }


def session(rig: Rig, key: str = "") -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        rig.stack.url,
        headers={
            "Authorization": f"Bearer {key or rig.stack.api_key}",
            "Content-Type": "application/json",
        },
        connector=aiohttp.TCPConnector(limit=500),
        timeout=aiohttp.ClientTimeout(TIMEOUT),
    )


async def post(web: aiohttp.ClientSession, route: str, body: bytes) -> None:
    try:
        async with web.post(route, data=body) as response:
            answer = await response.json()
    except TimeoutError:
        raise Invalid(f"{route} had not answered after {TIMEOUT:.0f} s.") from None
    statuses = {item["status"] for item in answer.get("results", [{"status": response.status}])}
    if statuses != {202}:
        raise Invalid(f"{route} answered {str(answer)[:300]}")


def run(rig: Rig, streams: Sequence[Stream], users: int, seconds: float) -> dict[int, float]:
    """Returns, once all are accepted, when each message was due, by its number."""
    due: dict[int, float] = {}
    asyncio.run(_run(rig, streams, users, lambda offset: offset >= seconds, due))
    return due


@contextmanager
def running(rig: Rig, streams: Sequence[Stream], users: int) -> Iterator[dict[int, float]]:
    """The same, for as long as the block lasts."""
    due: dict[int, float] = {}
    ended = Event()
    with ThreadPoolExecutor(1) as thread:
        loop = thread.submit(asyncio.run, _run(rig, streams, users, lambda _: ended.is_set(), due))
        try:
            yield due
        finally:
            ended.set()
        loop.result()


async def _run(
    rig: Rig,
    streams: Sequence[Stream],
    users: int,
    is_over: Callable[[float], bool],
    due: dict[int, float],
) -> None:
    async def keep_posting(stream: Stream) -> None:
        for offset in count(0.0, stream.batch / stream.rate):
            if is_over(offset):
                return
            numbers, route, body = request(stream, users)
            due.update(dict.fromkeys(numbers, start + offset))
            await asyncio.sleep(start + offset - time.time())
            tasks.create_task(post(web, route, body))

    start = time.time() + 0.05
    try:
        async with session(rig) as web, asyncio.TaskGroup() as tasks:
            for stream in streams:
                tasks.create_task(keep_posting(stream))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def latencies(due: Mapping[int, float], arrived: Mapping[int, float]) -> list[float]:
    """In milliseconds, in the order in which they were due."""
    if due.keys() != arrived.keys():
        raise Invalid(f"{len(arrived):,} of {len(due):,} numbered messages arrived.")
    return [1000 * (arrived[number] - due[number]) for number in sorted(due, key=due.__getitem__)]


def percentiles(waits: Sequence[float]) -> dict[str, float]:
    return {
        "messages": len(waits),
        "median, ms": statistics.median(waits),
        "p99, ms": sorted(waits)[len(waits) * 99 // 100],
        "slowest, ms": max(waits),
    }


def percentiles_by_kind(
    kinds: Collection[str], due: Mapping[int, float], arrived: Mapping[int, float]
) -> dict[str, dict[str, float]]:
    """For a stream whose messages are of each of these kinds in turn."""
    waits = dict(zip(sorted(due, key=due.__getitem__), latencies(due, arrived), strict=True))
    return {
        kind: percentiles([wait for number, wait in waits.items() if number % len(kinds) == turn])
        for turn, kind in enumerate(kinds)
    }
