"""Sending notices to all destinations at once, so that a slow one delays no other."""

import logging
import time
from collections.abc import Collection, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta
from typing import Protocol

from notifyhub.monitoring.destinations import Destination, NotTaken
from notifyhub.monitoring.models import Notice

LEASE = timedelta(minutes=2)  # longer than trying several email providers usually takes
FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(minutes=1)

logger = logging.getLogger(__name__)


class Outbox(Protocol):
    def claim(self, destinations: Collection[str]) -> Notice | None:
        """Lease a notice that is due for one of these destinations."""

    def taken(self, notice: Notice) -> None: ...

    def postpone(self, notice: Notice, wait: timedelta, error: str) -> None: ...


class Dispatcher:
    """Each destination gets one notice at a time. Only the calling thread uses the outbox."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._sending: dict[Future[None], Notice] = {}

    def run(self, destinations: Mapping[str, Destination], seconds: float | None = None) -> None:
        """Send until nothing is due, or for `seconds`. The next run collects unfinished sends."""
        stop_at = None if seconds is None else time.monotonic() + seconds
        while True:
            self._start_due(destinations)
            left = None if stop_at is None else max(stop_at - time.monotonic(), 0)
            finished = wait(self._sending, left, FIRST_COMPLETED).done
            for future in finished:
                self._record(self._sending.pop(future), future)
            if not finished or left == 0:
                return

    def _start_due(self, destinations: Mapping[str, Destination]) -> None:
        idle = destinations.keys() - {notice.destination for notice in self._sending.values()}
        while idle and (notice := self._outbox.claim(idle)):
            idle.remove(notice.destination)
            thread = ThreadPoolExecutor(1, "alert")
            self._sending[thread.submit(destinations[notice.destination], notice)] = notice
            thread.shutdown(wait=False)

    def _record(self, notice: Notice, future: Future[None]) -> None:
        try:
            future.result()
        except NotTaken as error:
            logger.warning("An alert did not reach %s: %s", notice.destination, error)
            pause = min(FIRST_WAIT * notice.attempts, LONGEST_WAIT)
            self._outbox.postpone(notice, pause, str(error))
        else:
            self._outbox.taken(notice)
