"""When a sender claims next, how much it claims, and whether it is its queue's poller."""

import time

from notifyhub.delivery.queue.backpressure import Share
from notifyhub.delivery.queue.poll_interval import PollInterval
from notifyhub.delivery.queue.poller import Poller


class PollingPolicy:
    """Each sender has its own. Times are in seconds, on the monotonic clock."""

    def __init__(self, queue: str, largest_batch: int, slow_batch: float) -> None:
        """A batch that takes longer than `slow_batch` to start makes the next one smaller."""
        self.batch_size = largest_batch
        self._largest_batch, self._slow_batch = largest_batch, slow_batch
        self._interval = PollInterval(queue.partition(".")[2])
        self._poller = Poller(queue)
        self._linger_until = self._rest_until = 0.0
        self._has_claimed = self._called_for_help = False

    @property
    def idle_wait(self) -> float:
        """How long to sleep when nothing is in flight and nothing can be claimed."""
        return self._interval.quickest

    @property
    def reply_wait(self) -> float:
        """How long to wait for vendors' replies before the next step."""
        return self._interval.slowest if self._poller.held_by_other else self._interval.now

    def is_resting(self, at: float) -> bool:
        """Whether a bulk sender is leaving this time to urgent work."""
        return at < self._rest_until

    def expects_work(self, at: float) -> bool:
        """Whether to claim again after a claim that found nothing."""
        return at < max(self._linger_until, self._poller.until)

    def expect_work_in(self, seconds: float) -> None:
        until = time.monotonic() + seconds + self._interval.quickest
        self._linger_until = max(self._linger_until, until)

    def finish_step(self, began: float) -> None:
        """The poller sleeps out its interval, so that several messages share the next step."""
        if began < self._poller.until:
            time.sleep(max(0.0, began + self._interval.now - time.monotonic()))

    def stop(self) -> None:
        """The caller must wake another sender, since the API may have published no task."""
        self._poller.unregister()

    def hand_over(self, *, call_for_help: bool) -> bool:
        """Leave new work to another sender. Returns whether the caller must wake one."""
        self._interval.hurry()
        must_wake = self._poller.unregister() or (call_for_help and not self._called_for_help)
        self._called_for_help |= call_for_help
        return must_wake

    def note_batch(
        self, size: int, share: Share, *, step_began: float, claimed_at: float, handed_over: bool
    ) -> None:
        """Adapt to a batch that has just been started."""
        ended = time.monotonic()
        if ended - claimed_at > self._slow_batch:
            self.batch_size = max(1, self.batch_size // 4)
        else:
            self.batch_size = min(2 * self.batch_size, self._largest_batch)
        self._rest_until = ended + share.rest(ended - step_began)
        if not handed_over:
            self._interval.adapt(ended - claimed_at, size)
            if self._has_claimed and share.fraction == 1:  # more has come since this task began
                self._poller.register(self._interval.now)
        self._has_claimed = True
