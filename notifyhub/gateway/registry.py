"""One process's sockets, and how each learns that its inbox has changed.

Redis only says which inbox to look at. What a socket is sent always comes from PostgreSQL, by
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
from notifyhub.inbox.reading import Reader, Updates
from notifyhub.inbox.writing import WAKE_CHANNEL

# In seconds:
SWEEP_EVERY = 1.0
REDIS_PAUSE = 0.5
REDIS_TIMEOUT = 5

logger = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class Socket:
    """One socket's position in its inbox."""

    reader: Reader
    id: UUID = field(default_factory=uuid4)
    has_updates: asyncio.Event = field(default_factory=asyncio.Event)


class SocketRegistry:
    def __init__(self) -> None:
        self.id = uuid4()
        self._sockets: dict[int, set[Socket]] = {}  # by inbox
        self.updates: Batcher[Reader, Updates] = Batcher(
            lambda r: reading.updates(r, timezone.now())
        )
        self.acknowledgements = Batcher(_acknowledge)
        self._presence_changes = Batcher(self._report)
        self._sweeps = Batcher(self._look_for_updates)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for work in (self.updates, self.acknowledgements, self._presence_changes, self._sweeps):
                tasks.create_task(work.run())
            tasks.create_task(self._listen())
            tasks.create_task(self._sweep())

    @asynccontextmanager
    async def registered(self, socket: Socket) -> AsyncIterator[None]:
        _, inbox_id, app, _ = socket.reader
        self._sockets.setdefault(inbox_id, set()).add(socket)
        try:
            opened = Connection(id=socket.id, gateway_id=self.id, inbox_id=inbox_id, app=app)
            await self._presence_changes.ask(opened)
            yield
        finally:
            self._presence_changes.ask(socket.id)
            self._sockets[inbox_id].remove(socket)
            if not self._sockets[inbox_id]:
                del self._sockets[inbox_id]

    def _wake(self, inbox_ids: Iterable[int]) -> None:
        for inbox_id in inbox_ids:
            for socket in self._sockets.get(inbox_id, ()):
                socket.has_updates.set()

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
                    self._wake(map(int, message["data"].split()))

    async def _sweep(self) -> None:
        while True:
            if readers := [
                socket.reader for sockets in self._sockets.values() for socket in sockets
            ]:
                self._wake(await self._sweeps.ask(readers))
            await asyncio.sleep(SWEEP_EVERY)

    def _look_for_updates(self, sweeps: list[list[Reader]]) -> list[list[int]]:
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
