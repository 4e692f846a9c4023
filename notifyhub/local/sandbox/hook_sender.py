"""Posts signed hooks to NotifyHub, and retries them as each vendor does."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urlsplit

import aiohttp
from yarl import URL

from notifyhub.local.sandbox.recorder import KEPT, Recorder
from notifyhub.local.sandbox.records import Fate, Hook, Vendor

_POSTERS_PER_VENDOR = 8
_LONGEST_WAIT = 5.0
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")

T = TypeVar("T")


@dataclass(frozen=True)
class Retries:
    """Failures are named as Twilio names them: ct (connect), rt (read), 4xx, 5xx or all.

    One status can be named too.
    """

    on: frozenset[str] = frozenset({"all"})
    count: float = float("inf")
    within: float = 24 * 3600


FOR_A_DAY = Retries()


@dataclass
class _PendingHook:
    hook: Hook
    retries: Retries
    first_tried: float | None = None


def arrange(receipts: Sequence[T], fate: Fate) -> list[T]:
    """One message's receipts in the order and number that its fate asks for."""
    if fate.silent:
        return []
    return list(reversed(receipts) if fate.reverse else receipts) * fate.copies


class HookSender:
    def __init__(self, recorder: Recorder, public_url: str, via: str = "") -> None:
        """`via` is where the public URL really leads, if that cannot be reached from here."""
        self._recorder, self._via = recorder, via.rstrip("/")
        self._queues: dict[Vendor, asyncio.Queue[list[_PendingHook]]] = {}
        self._posters: list[asyncio.Task[None]] = []
        self._closed = False
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=15))
        self.point_at(public_url)

    def point_at(self, public_url: str, post: bool = True) -> None:
        self.public_url = public_url.rstrip("/")
        self._posting = post and bool(public_url)

    def later(self, delay: float, action: Callable[[], None]) -> None:
        """Run the action after the delay, unless the sandbox has been reset by then."""
        if delay:
            asyncio.get_running_loop().call_later(delay, self._unless_closed, action)
        else:
            action()

    def send(self, hooks: Sequence[Hook], retries: Retries = FOR_A_DAY) -> None:
        """List the hooks, and post them one after the other."""
        for hook in hooks:
            self._recorder.add_hook(hook)
        if batch := [_PendingHook(hook, retries) for hook in hooks if self._may_post(hook)]:
            self._enqueue(batch)

    async def close(self) -> None:
        self._closed = True
        for poster in self._posters:
            poster.cancel()
        await asyncio.gather(*self._posters, return_exceptions=True)
        await self._session.close()

    def _unless_closed(self, action: Callable[[], None]) -> None:
        if not self._closed:
            action()

    def _may_post(self, hook: Hook) -> bool:
        # A message names its own callback URL, which must not make the sandbox call other hosts.
        allowed = (urlsplit(self.public_url).hostname, *_LOOPBACK_HOSTS)
        return self._posting and not self._closed and urlsplit(hook.url).hostname in allowed

    def _enqueue(self, batch: list[_PendingHook]) -> None:
        vendor = batch[0].hook.vendor
        if vendor not in self._queues:
            self._queues[vendor] = asyncio.Queue(KEPT)
            self._posters += [
                asyncio.create_task(self._drain(self._queues[vendor]))
                for _ in range(_POSTERS_PER_VENDOR)
            ]
        if not self._queues[vendor].full():
            self._queues[vendor].put_nowait(batch)

    async def _drain(self, queue: asyncio.Queue[list[_PendingHook]]) -> None:
        while True:
            for pending in await queue.get():
                pending.first_tried = pending.first_tried or time.monotonic()
                if failure := await self._post(pending.hook):
                    self._retry(pending, failure, time.monotonic() - pending.first_tried)
                    await asyncio.sleep(0.05)  # a backlog must not spin against a dead server

    async def _post(self, hook: Hook) -> str | None:
        """Try once, and name the failure if there is one."""
        url = hook.url
        if self._via and url.startswith(f"{self.public_url}/"):
            url = self._via + url.removeprefix(self.public_url)
        try:
            async with self._session.post(
                URL(url, encoded=True),
                data=hook.body,
                headers=hook.headers,
                allow_redirects=False,
            ) as response:
                await response.read()
        except aiohttp.ClientConnectorError:
            return "ct"
        except (aiohttp.ClientError, TimeoutError):
            return "rt"
        finally:
            hook.attempts += 1
        hook.status = response.status
        return None if response.status < 300 else str(response.status)

    def _retry(self, pending: _PendingHook, failure: str, elapsed: float) -> None:
        retries, attempts = pending.retries, pending.hook.attempts
        wait = min(0.1 * 2 ** min(attempts, 10), _LONGEST_WAIT)
        in_budget = attempts <= retries.count and elapsed + wait < retries.within
        if in_budget and retries.on & {failure, f"{failure[0]}xx", "all"}:
            self.later(wait, lambda: self._enqueue([pending]))
