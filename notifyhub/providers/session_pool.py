"""One provider's calls in a blocking protocol such as SMTP, run on a pool of threads."""

import logging
import time
from collections import deque
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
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
    future: Future[Outcome] = field(init=False)


class SessionPool:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._threads = ThreadPoolExecutor(endpoint.concurrency, "transport")
        self._jobs: list[_Job] = []
        self._idle: deque[Session] = deque()  # last in, first out: light traffic uses one

    def __len__(self) -> int:
        return len(self._jobs)

    def add(self, key: Hashable, call: SessionCall, deadline: float) -> None:
        job = _Job(key, call, deadline - self._endpoint.timeout)
        job.future = self._threads.submit(self._run, job)
        self._jobs.append(job)

    def collect(self, until: float) -> list[tuple[Hashable, Outcome]]:
        finished = []
        while self._jobs:
            pause = min(max(until - time.monotonic(), 0), LONGEST_WAIT)
            wait([job.future for job in self._jobs], pause)
            now = time.monotonic()
            outcomes = [(job, _outcome(job, now)) for job in self._jobs]
            finished += [(job.key, outcome) for job, outcome in outcomes if outcome]
            self._jobs = [job for job, outcome in outcomes if not outcome]
            if now >= until:
                break
        return finished

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for job in self._jobs:
            if isinstance(session := job.session, Watchable):
                session.interrupt()
        while self._idle:
            self._idle.pop().close()

    def _run(self, job: _Job) -> Outcome:
        now = time.monotonic()
        if now > job.start_by:
            return NOT_STARTED
        job.until = now + self._endpoint.timeout
        try:
            session = self._idle.pop()
        except IndexError:
            session = job.call.new_session()
        job.session = session
        try:
            outcome = session.send(job.call.payload, job.until)
        except Exception as error:  # every call gets an outcome
            logger.exception("A session failed unexpectedly")
            session.close()
            return Outcome(Result.UNKNOWN, "internal_error", type(error).__name__)
        job.session = None
        if outcome.result is Result.THROTTLED:  # the relay may limit connections: use it last
            self._idle.appendleft(session)
        else:
            self._idle.append(session)
        return outcome


def _outcome(job: _Job, now: float) -> Outcome | None:
    if job.future.done():
        return job.future.result()
    if job.until is None:
        return NOT_STARTED if now > job.start_by and job.future.cancel() else None
    return OVERDUE if now > job.until + GRACE and not _is_in_overtime(job, job.until, now) else None


def _is_in_overtime(job: _Job, until: float, now: float) -> bool:
    entitled = not isinstance(session := job.session, Watchable) or session.awaits_last_reply
    return entitled and now <= until + job.call.overtime + GRACE
