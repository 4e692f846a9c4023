"""A circuit breaker for each provider. It lives in PostgreSQL, so all workers share it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction

from notifyhub.database import instances
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.config import configured_providers
from notifyhub.providers.models import ProviderState
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.receipts import LookupFailed
from notifyhub.providers.replies import clean

TRIP_AT = 10  # different addresses that failed with no success in between
STREAK_MEMORY = timedelta(minutes=2)
LONGEST_STREAK = 200
# An open breaker closes after this long with no probe, since a standby or a quiet channel has no
# traffic to probe with.
LAPSES_AFTER = timedelta(minutes=5)
LONGEST_THROTTLE = timedelta(hours=1)
LONGEST_PROBE_INTERVAL = timedelta(seconds=30)


class Failure(NamedTuple):
    address: str  # a hash: the streak must tell addresses apart, not hold them
    refund: str  # the delivery whose attempt is given back if this proves an outage, if any
    at: float


@dataclass(frozen=True, slots=True)
class Health:
    down: bool
    refunds: Sequence[str] = ()  # earlier deliveries of the streak, if the breaker has just opened


def states(names: Collection[str]) -> dict[str, ProviderState]:
    return {state.name: state for state in instances.matching(ProviderState, "name", names)}


def succeeded(names: Collection[str]) -> None:
    troubled = [name for name, s in states(names).items() if s.failures or s.streak or s.opened_at]
    if troubled:
        ProviderState.objects.filter(name__in=troubled).update(
            streak=[], failures=0, failing_since=None, opened_at=None, probe_at=None
        )


@transaction.atomic(savepoint=False)
def failed(
    name: str, failures: Sequence[Failure], cause: Outcome, now: datetime, counted: int = 0
) -> Health:
    """Add failures to the streak. A configuration error opens the breaker at once.

    `counted` of these attempts were reported before, while they hung.
    """
    state, _ = ProviderState.objects.select_for_update().get_or_create(name=name)
    state.swallowing, state.answering = cause.result == Result.UNKNOWN, False
    state.failures += len(failures) - counted
    state.failing_since, state.failed_at = state.failing_since or now, now
    asked = now + min(timedelta(seconds=cause.retry_after or 0), LONGEST_PROBE_INTERVAL)
    if state.opened_at:
        state.probe_at = max(state.probe_at or now, asked)
        state.save()
        return Health(down=True)
    conclusive = cause.result == Result.MISCONFIGURED
    horizon = (now - STREAK_MEMORY).timestamp()
    earlier = [failure for failure in map(Failure._make, state.streak) if failure.at > horizon]
    streak = [*earlier, *failures]
    state.streak, state.last_error = streak[-LONGEST_STREAK:], clean(cause.code)[:100]
    if conclusive or len({failure.address for failure in streak}) >= TRIP_AT:
        state.streak, state.opened_at = [], now
        state.probe_at = max(now + _probe_interval(now, now), asked)
    state.save()
    if not state.opened_at:
        return Health(down=False)
    return Health(down=True, refunds=[failure.refund for failure in earlier if failure.refund])


def take_probe(state: ProviderState, now: datetime) -> bool:
    """Whether this worker, of all that ask, may try one message on a provider that is down."""
    state.probe_at = now + _probe_interval(state.opened_at or now, now)
    due = ProviderState.objects.filter(name=state.name, probe_at__lte=now)
    return bool(due.update(probe_at=state.probe_at))


def give_back_probe(state: ProviderState, now: datetime) -> None:
    ProviderState.objects.filter(name=state.name, probe_at=state.probe_at).update(probe_at=now)


def must_answer_first(provider: Adapter, state: ProviderState) -> bool:
    """Whether a look-up must succeed before a real message probes the provider.

    While the provider's outcomes are unknown, a probe could be lost or sent twice.
    """
    return provider.can_look_up and state.swallowing and not state.answering


def close_idle(now: datetime) -> bool:
    """Close the breakers that nothing probes. Returns whether `ask_vendors` has work."""
    down = _down()
    idle = [p.name for p, state in down if not must_answer_first(p, state)]
    unprobed = ProviderState.objects.filter(name__in=idle, probe_at__lt=now - LAPSES_AFTER)
    unprobed.update(opened_at=None, probe_at=None)
    return len(idle) < len(down)


def ask_vendors(now: datetime) -> None:
    for provider, state in _down():
        if must_answer_first(provider, state) and take_probe(state, now):
            with suppress(LookupFailed):
                provider.ping()
                ProviderState.objects.filter(name=state.name).update(answering=True, probe_at=now)


def throttled(name: str, seconds: float, now: datetime) -> None:
    until = now + timedelta(seconds=min(seconds, LONGEST_THROTTLE.total_seconds()))
    ProviderState.objects.get_or_create(name=name)
    sooner = ProviderState.objects.filter(name=name).exclude(throttled_until__gte=until)
    sooner.update(throttled_until=until)


def misconfigured(name: str, code: str, now: datetime) -> None:
    error = {"misconfigured_at": now, "configuration_error": code[:100]}
    ProviderState.objects.update_or_create(name=name, defaults=error)


def _down() -> list[tuple[Adapter, ProviderState]]:
    opened = ProviderState.objects.exclude(opened_at=None).defer("streak").in_bulk()
    return [(p, opened[p.name]) for p in configured_providers() if p.name in opened]


def _probe_interval(opened_at: datetime, now: datetime) -> timedelta:
    """A probe is a real message and may hang, so probes get rarer as an outage goes on."""
    return min(max((now - opened_at) / 20, timedelta(seconds=2)), LONGEST_PROBE_INTERVAL)
