"""One provider's calls in a blocking protocol such as SMTP, run on a pool of threads."""

import logging
import threading
import time
from collections import deque
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Protocol, runtime_checkable

from notifyhub.providers.calls import NOT_STARTED, Endpoint, Session, SessionCall
from notifyhub.providers.outcomes import Outcome, Result

logger = logging.getLogger(__name__)

LONGEST_WAIT = 0.05
# A session enforces its own timeout, since it knows how far it got. If it cannot, as when stuck in
# a DNS look-up, the pool reports a timeout this many seconds later.
GRACE = 0.5
OVERDUE = Outcome(Result.UNKNOWN, "timeout", "The exchange did not end in time.")


@runtime_checkable
class Watchable(Protocol):
    """What a session that uses overtime should also offer. Both are used from another thread."""

    @property
    def awaits_last_reply(self) -> bool:
        """Whether the message has left. A session that is stuck before that gets no overtime."""

    def interrupt(self) -> None:
        """Make `send` return now, so that the process can exit."""


@dataclass(slots=True, eq=False)
class _Job:
    key: Hashable
    call: SessionCall
    start_by: float
    until: float | None = None  # set once it starts
    session: Session | None = None
    outcome: Outcome | None = None
    # Taken by the thread that starts it, or else by the pool when it gives the call up.
    claim: threading.Lock = field(default_factory=threading.Lock)


class SessionPool:
    """It runs its own threads, since an executor's futures take several locks for each call."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._jobs: list[_Job] = []
        self._waiting: SimpleQueue[_Job | None] = SimpleQueue()  # None ends a thread
        self._threads = 0
        self._running_out = threading.Event()  # a job has ended, and none is waiting
        self._idle: deque[Session] = deque()  # last in, first out: light traffic uses one

    def __len__(self) -> int:
        return len(self._jobs)

    def add(self, key: Hashable, call: SessionCall, deadline: float) -> None:
        job = _Job(key, call, deadline - self._endpoint.timeout)
        self._jobs.append(job)
        self._waiting.put(job)
        # Even for light traffic, since a thread may be stuck in a call that was given up.
        if self._threads < self._endpoint.concurrency:
            threading.Thread(target=self._work, name="transport", daemon=True).start()
            self._threads += 1

    def collect(self, until: float) -> list[tuple[Hashable, Outcome]]:
        finished = []
        while True:
            self._running_out.clear()
            now = time.monotonic()
            outcomes = [(job, job.outcome or _given_up(job, now)) for job in self._jobs]
            finished += [(job.key, outcome) for job, outcome in outcomes if outcome]
            self._jobs = [job for job, outcome in outcomes if not outcome]
            if not self._jobs or now >= until:
                return finished
            self._running_out.wait(min(until - now, LONGEST_WAIT))

    def close(self) -> None:
        for job in self._jobs:
            job.claim.acquire(blocking=False)
        for job in self._jobs:
            if isinstance(session := job.session, Watchable):
                session.interrupt()
        for _ in range(self._threads):
            self._waiting.put(None)
        while self._idle:
            self._idle.pop().close()

    def _work(self) -> None:
        while job := self._waiting.get():
            if job.claim.acquire(blocking=False):
                job.outcome = self._run(job)
            if self._waiting.empty():
                self._running_out.set()
            del job  # or an idle thread would keep the last message in memory

    def _run(self, job: _Job) -> Outcome:
        now = time.monotonic()
        if now > job.start_by:
            return NOT_STARTED
        job.until = now + self._endpoint.timeout
        try:
            job.session = session = self._session_for(job.call)
            outcome = session.send(job.call.payload, job.until)
        except Exception as error:  # every call gets an outcome
            logger.exception("A session failed unexpectedly")
            if job.session:
                with suppress(Exception):
                    job.session.close()
            return Outcome(Result.UNKNOWN, "internal_error", type(error).__name__)
        job.session = None
        if outcome.result is Result.THROTTLED:  # the relay may limit connections: use it last
            self._idle.appendleft(session)
        else:
            self._idle.append(session)
        return outcome

    def _session_for(self, call: SessionCall) -> Session:
        try:
            return self._idle.pop()
        except IndexError:
            return call.new_session()


def _given_up(job: _Job, now: float) -> Outcome | None:
    if job.until is None:
        return NOT_STARTED if now > job.start_by and job.claim.acquire(blocking=False) else None
    return OVERDUE if now > job.until + GRACE and not _is_in_overtime(job, job.until, now) else None


def _is_in_overtime(job: _Job, until: float, now: float) -> bool:
    entitled = not isinstance(session := job.session, Watchable) or session.awaits_last_reply
    return entitled and now <= until + job.call.overtime + GRACE
