"""From the API call to the frame on an open socket, for a type with a whole chain behind it."""

import asyncio
import json
import random
import resource
import statistics
import time
from contextlib import AsyncExitStack
from uuid import uuid4

import aiohttp
import psutil

from benchmarks import people
from benchmarks.figures import Figures, Invalid, Target, medians
from benchmarks.meter import Meter
from benchmarks.processes import TIMEOUT, wait_until
from benchmarks.rig import Rig
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.statuses import OPEN, Status
from notifyhub.inbox import tokens
from preferences.models import Recipient

SOCKETS = 2000
RATE = 70  # events a second
SECONDS = 20
WARM_UP = 3  # seconds
GOAL_MS = 100
PROCESSES = ("web", "socket", "beat", "control", "in_app.high", "push.high", "sms.high")
WORDS = {"body": "{{ data.ride_id }}"}
CATALOG = {
    "categories": {"bench": {"name": "Rides", "kind": "transactional"}},
    "types": {
        "ride": {
            "category": "bench",
            "channels": ["in_app"],
            "fallback": [{"channel": "push", "after": "2s"}, {"channel": "sms", "after": "30s"}],
            "collapse_key": "ride-{{ data.ride_id }}",
            "cooldown": "5m",
            "expires_after": "3m",
            "templates": {"en": {"in_app": WORDS, "push": WORDS, "sms": WORDS}},
        },
        "note": {
            "category": "bench",
            "channels": ["in_app"],
            "templates": {"en": {"in_app": WORDS}},
        },
    },
}
TYPES = {"ride": "with fallback, collapse and cooldown", "note": "in-app alone"}


def measure(rig: Rig) -> Figures:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    count = rig.scaled(SOCKETS)
    rig.apply_catalog(CATALOG)
    people.create_users(range(count), lambda user: {"phone": f"+1202{2_000_000 + user}"})
    urls = [tokens.socket_url(tokens.issue(user.pk, "")) for user in Recipient.objects.all()]
    rig.stack.start(*PROCESSES)
    figures = asyncio.run(_measure(rig, urls))
    inboxed = Delivery.history.filter(channel="in_app")
    wait_until(lambda: not inboxed.exclude(status=Status.DELIVERED).exists(), "acknowledgements")
    wait_until(lambda: not Delivery.objects.filter(status__in=OPEN).exists(), "every chain to end")
    stepped_up = Delivery.history.exclude(channel="in_app").exclude(status=Status.SKIPPED)
    return {**figures, "fallback steps that went": stepped_up.count()}


async def _measure(rig: Rig, urls: list[str]) -> Figures:
    gateway = psutil.Process(rig.pid("socket"))
    async with AsyncExitStack() as cleanup:
        session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        riders = Riders(await cleanup.enter_async_context(session), rig, cleanup)
        await riders.connect(urls[0])  # so that what the first socket sets up is not counted
        before = gateway.memory_info().rss
        for start in range(1, len(urls), 100):
            await asyncio.gather(*map(riders.connect, urls[start : start + 100]))
        grown = gateway.memory_info().rss - before
        figures: dict[str, object] = {
            "sockets": len(urls),
            "events a second": RATE,
            "memory a socket, kB": grown / max(len(urls) - 1, 1) / 1000,
        }
        for type, name in TYPES.items():
            await riders.play(type, rig.scaled(WARM_UP * RATE))
            found = medians([await _run(rig, riders, type) for _ in range(rig.runs)])
            found["p99, ms"] = Target(found["p99, ms"], GOAL_MS, at_most=True)
            figures[name] = found
        return figures


async def _run(rig: Rig, riders: "Riders", type: str) -> Figures:
    events = max(rig.scaled(SECONDS * RATE), 2)
    kinds = {name: [rig.pid(name)] for name in ("web", "in_app.high", "socket", "postgres")}
    with Meter(kinds) as meter:
        waits = await riders.play(type, events)
    percentiles = statistics.quantiles(waits, n=100, method="inclusive")
    return {
        "p50, ms": percentiles[49] * 1000,
        "p99, ms": percentiles[98] * 1000,
        "CPU an event, µs": meter.microseconds_each(events),
    }


class Riders:
    """Apps that acknowledge each message, and the service that posts their events."""

    def __init__(self, session: aiohttp.ClientSession, rig: Rig, cleanup: AsyncExitStack) -> None:
        self._session, self._stack, self._cleanup = session, rig.stack, cleanup
        self._count = 0
        self._awaited: dict[str, asyncio.Future[float]] = {}

    async def connect(self, url: str) -> None:
        socket = await self._cleanup.enter_async_context(self._session.ws_connect(url))
        await socket.receive_json()
        self._cleanup.callback(asyncio.create_task(self._listen(socket)).cancel)
        self._count += 1

    async def play(self, type: str, events: int) -> list[float]:
        """Each wait counts from when its event was due, so a stall cannot hide those behind it."""
        start = time.perf_counter()
        posts = []
        for number in range(events):
            due = start + number / RATE
            await asyncio.sleep(due - time.perf_counter())
            posts.append(asyncio.create_task(self._post(type, due)))
        try:
            return await asyncio.wait_for(asyncio.gather(*posts), TIMEOUT)
        except TimeoutError:
            raise Invalid("A message never reached its socket.") from None

    async def _post(self, type: str, due: float) -> float:
        ride = uuid4().hex
        self._awaited[ride] = arrival = asyncio.Future[float]()
        user = random.randrange(self._count)
        event = {"type": type, "user_id": user, "idempotency_key": ride, "data": {"ride_id": ride}}
        headers = {"Authorization": f"Bearer {self._stack.api_key}"}
        url = f"{self._stack.url}/api/v1/notifications"
        async with self._session.post(url, json=event, headers=headers) as answer:
            if answer.status != 202:
                raise Invalid(f"An event was refused: {await answer.text()}")
        return await arrival - due

    async def _listen(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        async for received in socket:
            if message := json.loads(received.data).get("message"):
                self._awaited.pop(message["body"]).set_result(time.perf_counter())
                await socket.send_json({"type": "ack", "id": message["id"]})
