"""A thread pool that serves its queues in turn, so one caller's backlog delays no other."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


class FairPool:
    """Each queue runs in order, on at most `share` threads. Use it from one event loop."""

    def __init__(
        self, threads: int, share: int | None = None, after: "FairPool | None" = None
    ) -> None:
        self._executor, self._after = ThreadPoolExecutor(threads), after
        self._free, self._share = threads, share or threads
        self._running: Counter[Hashable] = Counter()
        self._waiting: dict[Hashable, deque[asyncio.Future[None]]] = {}  # the next to run is first

    async def run(self, queue: Hashable, work: Callable[[], T], max_wait: float = 0) -> T:
        """Run `work` in turn, after waiting up to `max_wait` seconds for the `after` pool
        to idle.
        """
        await self.take_turn(queue)
        return await self.run_in_turn(queue, work, max_wait)

    async def take_turn(self, queue: Hashable) -> None:
        """Reserve a thread. `run_in_turn` must follow, which frees it."""
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(queue, deque()).append(turn)
        self._start_next()
        await turn

    async def run_in_turn(self, queue: Hashable, work: Callable[[], T], max_wait: float = 0) -> T:
        try:
            await self._give_way(max_wait)
            return await asyncio.get_running_loop().run_in_executor(self._executor, work)
        finally:
            self._free += 1
            self._running -= Counter([queue])
            self._move_to_back(queue)
            self._start_next()

    async def _give_way(self, max_wait: float) -> None:
        deadline = time.monotonic() + max_wait
        while self._after and time.monotonic() < deadline:
            await asyncio.sleep(0.005)  # sleep first, so that the loop reads new requests
            if not self._after._running:
                return

    def _start_next(self) -> None:
        if not self._free:
            return
        for queue, turns in self._waiting.items():
            if self._running[queue] < self._share:
                self._free -= 1
                self._running[queue] += 1
                if not (turn := turns.popleft()).cancelled():  # cancelled at shutdown
                    turn.set_result(None)
                self._move_to_back(queue)
                return

    def _move_to_back(self, queue: Hashable) -> None:
        if turns := self._waiting.pop(queue, None):
            self._waiting[queue] = turns
