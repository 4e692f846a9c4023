"""A circuit breaker for each provider. It lives in PostgreSQL, so all workers share it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q

from notifyhub.providers.models import ProviderState

TRIP_AT = 10  # different addresses that failed with no success in between
STREAK_MEMORY = timedelta(minutes=2)
LONGEST_STREAK = 200
LONGEST_THROTTLE = timedelta(hours=1)


class Failure(NamedTuple):
    address: str  # a hash: the streak must tell addresses apart, not hold them
    refund: str  # the delivery whose attempt is given back if this proves an outage, if any
    at: float


@dataclass(frozen=True, slots=True)
class Health:
    down: bool
    refunds: Sequence[str] = ()  # from the earlier part of the streak that has just tripped it


def states(names: Collection[str]) -> dict[str, ProviderState]:
    return ProviderState.objects.defer("streak").in_bulk(names)


def succeeded(names: Collection[str]) -> None:
    troubled = ProviderState.objects.filter(~Q(streak=[]) | Q(opened_at__isnull=False))
    troubled.filter(name__in=names).update(streak=[], opened_at=None, probe_at=None)


@transaction.atomic(savepoint=False)
def failed(
    name: str, failures: Sequence[Failure], code: str, now: datetime, *, conclusive: bool
) -> Health:
    """Add to the streak. A conclusive failure, such as a refused key, needs no streak."""
    state, _ = ProviderState.objects.select_for_update().get_or_create(name=name)
    if state.opened_at:
        return Health(down=True)
    horizon = (now - STREAK_MEMORY).timestamp()
    earlier = [failure for failure in map(Failure._make, state.streak) if failure.at > horizon]
    streak = [*earlier, *failures]
    state.streak, state.last_error = streak[-LONGEST_STREAK:], code
    if conclusive or len({failure.address for failure in streak}) >= TRIP_AT:
        state.streak, state.opened_at, state.probe_at = [], now, now + _probe_interval(now, now)
    state.save()
    if not state.opened_at:
        return Health(down=False)
    return Health(down=True, refunds=[failure.refund for failure in earlier if failure.refund])


def take_probe(state: ProviderState, now: datetime) -> bool:
    """Whether this worker, of all that ask, may try one message on a provider that is down."""
    state.probe_at = now + _probe_interval(state.opened_at or now, now)
    due = ProviderState.objects.filter(name=state.name, probe_at__lte=now)
    return bool(due.update(probe_at=state.probe_at))


def throttled(name: str, seconds: float, now: datetime) -> None:
    until = now + timedelta(seconds=min(seconds, LONGEST_THROTTLE.total_seconds()))
    ProviderState.objects.get_or_create(name=name)
    sooner = ProviderState.objects.filter(name=name).exclude(throttled_until__gte=until)
    sooner.update(throttled_until=until)


def misconfigured(name: str, code: str, now: datetime) -> None:
    error = {"misconfigured_at": now, "configuration_error": code[:100]}
    ProviderState.objects.update_or_create(name=name, defaults=error)


def _probe_interval(opened_at: datetime, now: datetime) -> timedelta:
    """A probe is someone's message, and may hang: the longer the outage, the fewer we risk."""
    return min(max((now - opened_at) / 20, timedelta(seconds=2)), timedelta(seconds=30))
