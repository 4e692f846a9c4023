"""When a sender claims next, how much it claims, and whether it is its queue's poller."""

import time

from notifyhub.core import queues
from notifyhub.delivery.queue.backpressure import Share
from notifyhub.delivery.queue.poll_interval import PollInterval
from notifyhub.delivery.queue.poller import Poller
from notifyhub.delivery.queue.signals import Listener

# In seconds:
SIGNALLED_FOR = 0.25  # after a signal, for which the poller expects more
SLICE = 0.003  # between looks for a signal, since a wait for vendors cannot be interrupted
URGENT_BATCH = 0.03  # to start a high queue's batch, since a critical message cannot interrupt it
SMALLEST_URGENT = 50  # messages; smaller batches would mostly be round trips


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
        self._listener, self._is_urgent = Listener(), queue in queues.HIGH
        self._has_signal = False  # since the last claim
        self._has_more = False  # this step's urgent batch was cut short by `batch_size`
        self._signalled_until = self._claimed_at = 0.0

    @property
    def idle_wait(self) -> float:
        """How long to sleep when nothing is in flight and nothing can be claimed."""
        return 0 if self._expects_signals else self._interval.quickest

    @property
    def reply_wait(self) -> float:
        """How long to wait for vendors' replies before the next step."""
        if self._expects_signals or self._has_more:
            return SLICE
        return self._interval.slowest if self._poller.held_by_other else self._interval.now

    def is_resting(self, at: float) -> bool:
        """Whether this step should not claim.

        A bulk sender may be leaving the time to urgent work, or a poller waiting for a signal.
        """
        self._listen(0)
        is_early = not self._has_signal and at < self._claimed_at + self._interval.now
        if at < self._rest_until or (is_early and self._expects_signals):
            return True
        self._has_signal, self._has_more, self._claimed_at = False, False, at
        return False

    def expects_work(self, at: float) -> bool:
        """Whether to claim again after a claim that found nothing."""
        if at >= self._poller.until:
            self._listener.close()
        return at < max(self._linger_until, self._poller.until)

    def expect_work_in(self, seconds: float) -> None:
        until = time.monotonic() + seconds + self._interval.quickest
        self._linger_until = max(self._linger_until, until)

    def finish_step(self, began: float) -> None:
        """The poller sleeps out its interval, so that several messages share the next step."""
        if self._expects_signals:
            if began != self._claimed_at:  # after a claim there may be outcomes to record
                self._listen(began + SLICE - time.monotonic())
        elif began < self._poller.until:
            time.sleep(max(0.0, began + self._interval.now - time.monotonic()))

    def stop(self) -> None:
        """The caller must wake another sender, since the API may have published no task."""
        self._listener.close()
        self._poller.unregister()

    def hand_over(self, *, call_for_help: bool) -> bool:
        """Leave new work to another sender. Returns whether the caller must wake one."""
        self._interval.hurry()
        self._signalled_until = 0.0
        must_wake = self._poller.unregister() or (call_for_help and not self._called_for_help)
        self._called_for_help |= call_for_help
        return must_wake

    def note_batch(
        self, size: int, share: Share, *, step_began: float, claimed_at: float, handed_over: bool
    ) -> None:
        """Adapt to a batch that has just been started."""
        ended = time.monotonic()
        self._has_more = self._is_urgent and size >= self.batch_size
        if ended - claimed_at > self._slow_batch:
            self.batch_size = max(1, self.batch_size // 4)
        else:
            self.batch_size = min(2 * self.batch_size, self._largest_batch)
        if self._is_urgent and size >= SMALLEST_URGENT and ended > claimed_at:
            in_time = round(size * URGENT_BATCH / (ended - claimed_at))
            self.batch_size = min(self.batch_size, max(in_time, SMALLEST_URGENT))
        self._rest_until = ended + share.rest(ended - step_began)
        if not handed_over:
            self._interval.adapt(ended - claimed_at, size)
            if self._has_claimed and share.fraction == 1:  # more has come since this task began
                self._poller.register(self._interval.now)
                if self._is_urgent and not self._poller.held_by_other:
                    self._listener.listen(self._poller.channel)
        self._has_claimed = True

    @property
    def _expects_signals(self) -> bool:
        return self._listener.is_listening and time.monotonic() < self._signalled_until

    def _listen(self, seconds: float) -> None:
        if self._listener.wait(seconds):
            self._has_signal, self._signalled_until = True, time.monotonic() + SIGNALLED_FOR
