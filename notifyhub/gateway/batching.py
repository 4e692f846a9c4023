"""Database work for many sockets, done in batches and away from the event loop."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from django.db import InterfaceError, OperationalError, connection

Request = TypeVar("Request")
Answer = TypeVar("Answer")

LARGEST = 200
DATABASE_PAUSE = 0.5  # seconds

logger = logging.getLogger(__name__)


class Batcher(Generic[Request, Answer]):
    """A lone request goes at once; those that come meanwhile go together in the next call.

    `work` has a thread and a database connection of its own, answers each request in order, and
    is called again for as long as PostgreSQL is away.
    """

    def __init__(self, work: Callable[[list[Request]], Sequence[Answer]]) -> None:
        self._work = work
        self._waiting: asyncio.Queue[tuple[Request, asyncio.Future[Answer]]] = asyncio.Queue()

    def ask(self, request: Request) -> asyncio.Future[Answer]:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting.put_nowait((request, answer))
        return answer

    async def run(self) -> None:
        thread = ThreadPoolExecutor(1)
        try:
            while True:
                await self._serve(thread)
        finally:
            thread.submit(_disconnect)
            thread.shutdown(wait=False)

    async def _serve(self, thread: ThreadPoolExecutor) -> None:
        batch = [await self._waiting.get()]
        while len(batch) < LARGEST and not self._waiting.empty():
            batch.append(self._waiting.get_nowait())
        try:
            answers = await self._persist(thread, [request for request, _ in batch])
            for (_, future), answer in zip(batch, answers, strict=True):
                if not future.done():
                    future.set_result(answer)
        except Exception as error:
            for _, future in batch:
                if not future.done():
                    future.set_exception(error)

    async def _persist(
        self, thread: ThreadPoolExecutor, requests: list[Request]
    ) -> Sequence[Answer]:
        loop = asyncio.get_running_loop()
        while True:
            try:
                return await loop.run_in_executor(thread, self._work, requests)
            except (OperationalError, InterfaceError) as error:
                logger.warning("PostgreSQL failed, trying again: %s", type(error).__name__)
                await loop.run_in_executor(thread, _disconnect)
                await asyncio.sleep(DATABASE_PAUSE)


def _disconnect() -> None:
    connection.close()
