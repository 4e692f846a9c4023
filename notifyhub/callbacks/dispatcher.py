"""The loop that posts due webhooks, all endpoints side by side."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress

import pycurl
from django.utils import timezone

from notifyhub.callbacks import attempts
from notifyhub.callbacks.posting import Answer, Post
from notifyhub.core import broker, queues
from notifyhub.providers.multi import Sockets, ready

TASK = "notifyhub.callbacks.tasks.post_webhooks"
# Seconds for which one process holds the dispatch lock. It is longer than a request's timeout, so
# the previous holder's requests end before this holder's time does.
LOCK_FOR = 15
GRACE = 2  # extra seconds before the lock expires, should its holder die
LOCK_KEY = "notifyhub:webhooks:turn"
POLL = 0.05


def wake_if_due() -> None:
    if attempts.endpoints_with_work(timezone.now()).exists():
        broker.try_publish(queues.CALLBACKS, TASK)


def dispatch(stopping: Callable[[], bool] = lambda: False) -> None:
    """Post until nothing is due or in flight.

    When the lock's time is up, another process takes over claiming.
    """
    ends = time.monotonic() + LOCK_FOR
    if not _acquire_lock():
        return
    with closing(InFlight()) as in_flight:
        try:
            _work(in_flight, lambda: stopping() or time.monotonic() >= ends)
        finally:
            if time.monotonic() < ends + GRACE:
                _release_lock()
        wake_if_due()
        while in_flight.posts:
            in_flight.collect()


class InFlight:
    def __init__(self) -> None:
        self.posts: dict[pycurl.Curl, Post] = {}
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, 4 * attempts.MOST_AT_ONCE)
        self._sockets = Sockets(self._multi)

    def top_up(self) -> None:
        now = timezone.now()
        busy = Counter(post.entry.subscription_id for post in self.posts.values())
        unsigned = []
        for entry, subscription in attempts.claim(busy, now):
            if secrets := subscription.signing_secrets(now):
                post = Post(entry, subscription.url, secrets, now)
                self.posts[post.curl] = post
                self._multi.add_handle(post.curl)
            else:
                unsigned.append(Answer(entry, "secret_unreadable"))
        if unsigned:
            attempts.record(unsigned, now)

    def collect(self) -> None:
        """Wait a moment for answers, and record those that came."""
        until = time.monotonic() + POLL
        while not (answers := self._answers()) and time.monotonic() < until:
            milliseconds = self._multi.timeout()
            wait = POLL if milliseconds < 0 else min(milliseconds / 1000, POLL)
            ready([self._sockets], wait)
        if answers:
            attempts.record(answers, timezone.now())

    def close(self) -> None:
        for curl in list(self.posts):
            self._finish(curl)
        self._multi.close()

    def _answers(self) -> list[Answer]:
        self._sockets.perform()
        _, answered, failed = self._multi.info_read()
        return [*map(self._finish, answered), *(self._finish(c, error) for c, error, _ in failed)]

    def _finish(self, curl: pycurl.Curl, error: int = 0) -> Answer:
        answer = self.posts.pop(curl).answer(error)
        self._multi.remove_handle(curl)
        curl.close()
        return answer


def _work(in_flight: InFlight, is_over: Callable[[], bool]) -> None:
    while not is_over():
        in_flight.top_up()
        if not in_flight.posts:
            return
        in_flight.collect()


def _acquire_lock() -> bool:
    """The lock only spares endpoints double the load. Leases keep an entry from going twice."""
    try:
        with broker.redis_client() as redis:
            return bool(redis.set(LOCK_KEY, 1, nx=True, ex=LOCK_FOR + GRACE))
    except broker.BrokerAway:
        return True


def _release_lock() -> None:
    with suppress(broker.BrokerAway), broker.redis_client() as redis:
        redis.delete(LOCK_KEY)
