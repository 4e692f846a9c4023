"""The attempts that one sender has under way, and what their timing says of each provider."""

import time
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import cast

from notifyhub.delivery.queue import leases
from notifyhub.delivery.send.prepare import Attempt
from notifyhub.delivery.send.record import Finished
from notifyhub.delivery.send.retry_policy import STALLED
from notifyhub.providers.calls import NOT_STARTED, Call
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.transport import Transport

# In seconds:
# a request that does not start this soon after its claim and rules check is requeued
START_WITHIN = 5.0
LEASE_MARGIN = 1.0  # for recording an outcome before the lease ends
SLOW_AFTER = 0.25
# any more of a step's time is counted as this process stalling, and not against a vendor
LONGEST_STEP = 0.5
UNANSWERED = ("timeout", "connect_timeout", "disconnected")


@cache
def process_transport() -> Transport:
    """One transport for the process, so that connections to vendors are reused across tasks."""
    return Transport()


@dataclass(slots=True)
class _Timing:
    claimed_at: float  # on the monotonic clock, like the next
    leased_at: float
    started: float  # on the sender's own clock


class InFlight:
    """Times providers by a clock that stops while this process is stalled."""

    def __init__(self) -> None:
        self.just_taken: Counter[str] = Counter()  # by provider, in the last `collect`
        self._transport = process_transport()
        self._calls: dict[Attempt, _Timing] = {}  # oldest first
        self._clock, self._last_step = 0.0, time.monotonic()
        self._last_answer: dict[str, float] = {}  # by provider

    def __len__(self) -> int:
        return len(self._calls)

    def attempts(self) -> list[Attempt]:
        return list(self._calls)

    def start(self, attempt: Attempt, call: Call, claimed_at: float) -> None:
        assert attempt.provider
        lease = leases.LEASE.total_seconds() - LEASE_MARGIN
        allowed = min(START_WITHIN + attempt.provider.endpoint.timeout, lease)
        if not self._calls:
            self._last_step = time.monotonic()
        self._transport.start(attempt, call, claimed_at + allowed)
        self._calls[attempt] = _Timing(claimed_at, claimed_at, self._clock)

    def collect(self, seconds: float) -> list[Finished]:
        outcomes = self._transport.collect(seconds)
        now = time.monotonic()
        self._clock += min(now - self._last_step, max(seconds, LONGEST_STEP))
        self._last_step = now
        self.just_taken.clear()
        finished = []
        for key, outcome in outcomes:
            attempt = cast(Attempt, key)
            provider, timing = attempt.row["provider"], self._calls.pop(attempt, None)
            self.just_taken[provider] += outcome.result == Result.ACCEPTED
            if outcome.code not in UNANSWERED:
                if outcome is not NOT_STARTED:
                    self._last_answer[provider] = self._clock
            elif timing and self._was_held_up(attempt, timing, now):
                outcome = _without_blaming_provider(outcome)
            finished.append((attempt, outcome))
        return finished

    def load(self) -> Counter[str]:
        return Counter(attempt.row["provider"] for attempt in self._calls)

    def slow_providers(self) -> set[str]:
        return {attempt.row["provider"] for attempt in self._older_than(SLOW_AFTER)}

    def stuck_providers(self) -> set[str]:
        """Providers whose whole window is taken by calls past their timeout, as can happen with
        SMTP."""
        overdue = Counter(
            provider
            for attempt in self._older_than(SLOW_AFTER)
            if (provider := attempt.provider)
            and self._clock - self._calls[attempt].started > provider.endpoint.timeout
        )
        return {provider.name for provider, count in overdue.items() if count >= provider.window}

    def silent(self, seconds: float) -> list[Attempt]:
        """Attempts, not yet reported, whose provider has answered nothing for `seconds`."""
        return [
            attempt
            for attempt in self._older_than(seconds)
            if not attempt.reported_silent
            and self._last_answer.get(attempt.row["provider"], 0) <= self._clock - seconds
        ]

    @property
    def is_overdue(self) -> bool:
        """Whether a call has run for half a lease.

        A call to an SMTP relay may last several leases.
        """
        oldest = next(iter(self._calls.values()), None)
        return bool(oldest and oldest.claimed_at < _half_a_lease_ago())

    def renew_leases(self) -> None:
        if self.is_overdue:
            began, cutoff = time.monotonic(), _half_a_lease_ago()
            if due := {a: timing for a, timing in self._calls.items() if timing.leased_at < cutoff}:
                leases.renew([attempt.job.delivery for attempt in due])
                for timing in due.values():
                    timing.leased_at = began

    def _older_than(self, seconds: float) -> list[Attempt]:
        cutoff = self._clock - seconds
        return [attempt for attempt, timing in self._calls.items() if timing.started <= cutoff]

    def _was_held_up(self, attempt: Attempt, timing: _Timing, now: float) -> bool:
        assert attempt.provider
        lost = (now - timing.claimed_at) - (self._clock - timing.started)
        return lost > max(attempt.provider.endpoint.timeout / 2, LONGEST_STEP)


def _without_blaming_provider(outcome: Outcome) -> Outcome:
    return STALLED if outcome.result == Result.UNKNOWN else NOT_STARTED


def _half_a_lease_ago() -> float:
    return time.monotonic() - leases.LEASE.total_seconds() / 2
