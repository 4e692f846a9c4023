"""What a channel's providers can take right now: breakers, throttles, rates and windows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from notifyhub.providers import breaker, rate
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.routing import channel_providers, first_choices

# A critical message that has another way to go is a probe only when no other has come.
SPARE_CRITICAL = timedelta(seconds=5)


@dataclass(frozen=True, slots=True)
class Outage:
    since: datetime


@dataclass(frozen=True, slots=True)
class RateLimited:
    provider: str
    until: datetime


class Capacity:
    """Made before each claim, so that no more is claimed than can go. Close it afterwards."""

    def __init__(
        self, channel: str, in_flight: Mapping[str, int], most: int, now: datetime, *, urgent: bool
    ) -> None:
        self.providers = channel_providers(channel)
        self._now = now
        self._states = breaker.states([provider.name for provider in self.providers])
        self._overflow: Counter[str] = Counter()
        usable = [p for p in self.providers if not self._obstacle(p)]
        first = first_choices(usable)
        self.room = max(0, min([most, *(p.window - in_flight.get(p.name, 0) for p in first)]))
        self._tokens = {
            provider: rate.take(provider.name, provider.options.rate, self.room, urgent=urgent)
            for provider in usable
            if provider.options.rate and self.room
        }
        if first and all(provider in self._tokens for provider in first):
            self.room = min(self.room, sum(self._tokens[provider] for provider in first))

    def assign(self, route: Sequence[Adapter], *, critical: bool) -> Adapter | Outage | RateLimited:
        """The first provider on a route that is in service. A rate is waited for, not bypassed."""
        obstacles: list[Outage | RateLimited] = []
        for provider in route:
            obstacle = self._obstacle(provider)
            if obstacle is None:
                return self._spend_token(provider)
            elsewhere = not all(map(self._obstacle, route))
            if isinstance(obstacle, Outage) and self._probe(provider, critical, elsewhere):
                return provider
            obstacles.append(obstacle)
        throttles = [obstacle for obstacle in obstacles if isinstance(obstacle, RateLimited)]
        return min(throttles, key=lambda throttle: throttle.until, default=obstacles[0])

    def close(self) -> None:
        for provider, unused in self._tokens.items():
            rate.give_back(provider.name, provider.options.rate or 0, unused)

    def _obstacle(self, provider: Adapter) -> Outage | RateLimited | None:
        state = self._states.get(provider.name)
        if state and state.throttled_until and state.throttled_until > self._now:
            return RateLimited(provider.name, state.throttled_until)
        return Outage(state.opened_at) if state and state.opened_at else None

    def _spend_token(self, provider: Adapter) -> Adapter | RateLimited:
        if not provider.options.rate:
            return provider
        if self._tokens.get(provider):
            self._tokens[provider] -= 1
            return provider
        self._overflow[provider.name] += 1
        turn = timedelta(seconds=self._overflow[provider.name] / provider.options.rate)
        return RateLimited(provider.name, self._now + turn)

    def _probe(self, provider: Adapter, critical: bool, elsewhere: bool) -> bool:
        """`elsewhere` says that the message has a working provider to go by instead."""
        state = self._states[provider.name]
        risky = (critical and state.swallowing) or breaker.must_answer_first(provider, state)
        if elsewhere and risky:
            return False
        due = (state.probe_at or self._now) + SPARE_CRITICAL * (critical and elsewhere)
        return due <= self._now and breaker.take_probe(state, self._now)
