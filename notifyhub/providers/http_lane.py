"""One provider's HTTP calls, run side by side on libcurl's multi interface."""

import logging
import math
import time
from collections import deque
from collections.abc import Hashable, Sequence

import pycurl

from notifyhub.providers.calls import NOT_STARTED, Endpoint, HttpCall
from notifyhub.providers.multi import Sockets, ready
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.replies import Reply, by_status
from notifyhub.providers.transfer import Transfer

logger = logging.getLogger(__name__)

LONGEST_WAIT = 0.05  # how late a queued call may learn that its time has passed
# Tracing nearly doubles the CPU of a request, so it is on only where refused streams are likely:
# on what may be a new connection, whose limits are not known yet, and after a disconnect.
COLD_AFTER = 1.0
WARY_FOR = 60.0
UNSENDABLE = Outcome(Result.BAD_MESSAGE, "unsendable", "The request cannot be written as HTTP.")


class HttpLane:
    """Has its own connection pool: Apple refuses two teams' tokens on one connection."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.multi = pycurl.CurlMulti()
        self.multi.setopt(pycurl.M_MAXCONNECTS, endpoint.concurrency)
        self.sockets = Sockets(self.multi)
        # Calls wait here and not in libcurl, where waiting would use up their timeout.
        self._queued: deque[tuple[Hashable, HttpCall, float]] = deque()
        self._running: dict[pycurl.Curl, tuple[Hashable, HttpCall, Transfer]] = {}
        self._idle: list[Transfer] = []
        self._warm_until = self._wary_until = -math.inf

    def __len__(self) -> int:
        return len(self._queued) + len(self._running)

    def add(self, key: Hashable, call: HttpCall, deadline: float) -> None:
        self._queued.append((key, call, deadline - self._endpoint.timeout))

    def advance(self) -> list[tuple[Hashable, Outcome]]:
        """Do what can be done without waiting."""
        finished = self._admit()
        if self._running:
            self.sockets.perform()
            _, answered, failed = self.multi.info_read()
            finished += [self._finish(curl) for curl in answered]
            finished += [self._finish(*failure) for failure in failed]
        return finished

    def longest_wait(self) -> float:
        if self._queued and len(self._running) < self._endpoint.concurrency:
            return 0
        milliseconds = self.multi.timeout()
        return LONGEST_WAIT if milliseconds < 0 else min(milliseconds / 1000, LONGEST_WAIT)

    def close(self) -> None:
        for curl, (_, _, transfer) in self._running.items():
            self.multi.remove_handle(curl)
            transfer.close()
        for transfer in self._idle:
            transfer.close()
        self.multi.close()

    def _admit(self) -> list[tuple[Hashable, Outcome]]:
        refused = []
        now = time.monotonic()
        trace = self._endpoint.http2 and not self._wary_until < now < self._warm_until
        while self._queued:
            key, call, start_by = self._queued[0]
            if now > start_by:
                refused.append((key, NOT_STARTED))
            elif len(self._running) >= self._endpoint.concurrency:
                break
            elif not self._begin(key, call, trace=trace):
                refused.append((key, UNSENDABLE))
            self._queued.popleft()
        return refused

    def _begin(self, key: Hashable, call: HttpCall, *, trace: bool) -> bool:
        transfer = self._idle.pop() if self._idle else Transfer(self._endpoint)
        try:
            transfer.load(call.request, trace=trace)
        except (ValueError, TypeError, pycurl.error):
            self._idle.append(transfer)
            return False
        self.multi.add_handle(transfer.curl)
        self._running[transfer.curl] = (key, call, transfer)
        return True

    def _finish(
        self, curl: pycurl.Curl, error: int = 0, message: str = ""
    ) -> tuple[Hashable, Outcome]:
        key, call, transfer = self._running.pop(curl)
        result = transfer.result(error, message)
        self.multi.remove_handle(curl)
        self._idle.append(transfer)
        if isinstance(result, Reply):
            self._warm_until = time.monotonic() + COLD_AFTER
            return key, _read(call, result)
        if result.code == "disconnected":
            self._wary_until = time.monotonic() + WARY_FOR
        return key, result


def _read(call: HttpCall, reply: Reply) -> Outcome:
    try:
        return call.read(reply)
    except Exception:  # one strange reply must not cost the others their outcomes
        logger.exception("A reply with status %d could not be read", reply.status)
        return by_status(Reply(reply.status, body=reply.body))


def wait_for_sockets(lanes: Sequence[HttpLane], timeout: float) -> None:
    timeout = min(timeout, *(lane.longest_wait() for lane in lanes))
    if timeout > 0:
        ready((lane.sockets for lane in lanes), timeout)
