"""One process's sockets, and how each learns that its inbox has changed.

Redis only says whose inbox to look at. What a socket is sent always comes from PostgreSQL, by
number, so a wake-up that is lost, late or repeated costs at most a second.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.utils import timezone
from redis import RedisError
from redis.asyncio import Redis, Sentinel

from notifyhub.core.connections import redis_address
from notifyhub.delivery.send import in_app
from notifyhub.gateway.batching import Batcher
from notifyhub.inbox import presence, reading
from notifyhub.inbox.models import Connection
from notifyhub.inbox.reading import News, Reader
from notifyhub.inbox.writing import WAKE_CHANNEL

# In seconds:
SWEEP_EVERY = 1.0
REDIS_PAUSE = 0.5
REDIS_TIMEOUT = 5

logger = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class Line:
    """One socket's position in its inbox."""

    reader: Reader
    id: UUID = field(default_factory=uuid4)
    has_news: asyncio.Event = field(default_factory=asyncio.Event)


class SocketRegistry:
    def __init__(self) -> None:
        self.id = uuid4()
        self._lines: dict[int, set[Line]] = {}
        self.news: Batcher[Reader, News] = Batcher(lambda r: reading.news(r, timezone.now()))
        self.acknowledgements = Batcher(_acknowledge)
        self._comings_and_goings = Batcher(self._report)
        self._sweeps = Batcher(self._look_for_news)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for work in (self.news, self.acknowledgements, self._comings_and_goings, self._sweeps):
                tasks.create_task(work.run())
            tasks.create_task(self._listen())
            tasks.create_task(self._sweep())

    @asynccontextmanager
    async def plugged_in(self, line: Line) -> AsyncIterator[None]:
        person, app, _ = line.reader
        self._lines.setdefault(person, set()).add(line)
        try:
            opened = Connection(id=line.id, gateway_id=self.id, recipient_id=person, app=app)
            await self._comings_and_goings.ask(opened)
            yield
        finally:
            self._comings_and_goings.ask(line.id)
            self._lines[person].remove(line)
            if not self._lines[person]:
                del self._lines[person]

    def _ring(self, recipient_ids: Iterable[int]) -> None:
        for recipient_id in recipient_ids:
            for line in self._lines.get(recipient_id, ()):
                line.has_news.set()

    async def _listen(self) -> None:
        while True:
            try:
                await self._relay()
            except (RedisError, OSError) as error:
                logger.warning("Redis is not answering: %s", type(error).__name__)
                await asyncio.sleep(REDIS_PAUSE)

    async def _relay(self) -> None:
        async with _redis() as redis, redis.pubsub(ignore_subscribe_messages=True) as subscription:
            await subscription.subscribe(WAKE_CHANNEL)
            while True:
                if message := await subscription.get_message(timeout=REDIS_TIMEOUT):
                    self._ring(map(int, message["data"].split()))

    async def _sweep(self) -> None:
        while True:
            if readers := [line.reader for lines in self._lines.values() for line in lines]:
                self._ring(await self._sweeps.ask(readers))
            await asyncio.sleep(SWEEP_EVERY)

    def _look_for_news(self, sweeps: list[list[Reader]]) -> list[list[int]]:
        presence.report(self.id)
        return [reading.behind(readers) for readers in sweeps]

    def _report(self, changes: list[Connection | UUID]) -> list[None]:
        opened = [change for change in changes if isinstance(change, Connection)]
        presence.report(self.id, opened, [change for change in changes if isinstance(change, UUID)])
        return [None] * len(changes)


@asynccontextmanager
async def _redis() -> AsyncIterator[Redis]:
    address = redis_address(settings.REDIS_URL)
    options: dict[str, Any] = address.options | {
        "socket_connect_timeout": REDIS_TIMEOUT,
        "socket_keepalive": True,
        "health_check_interval": REDIS_TIMEOUT,
        "retry": None,  # the caller starts afresh, and so asks the sentinels again
    }
    async with AsyncExitStack() as clients:
        if not address.sentinels:
            redis = Redis(host=address.host, port=address.port, **options)
        else:
            sentinel = Sentinel(address.sentinels, sentinel_kwargs=address.sentinel_options)
            for client in sentinel.sentinels:
                clients.push_async_callback(client.aclose)
            redis = sentinel.master_for(address.host, **options)
        clients.push_async_callback(redis.aclose)
        yield redis


def _acknowledge(claims: list[tuple[Reader, UUID]]) -> list[None]:
    in_app.acknowledge(claims)
    return [None] * len(claims)
