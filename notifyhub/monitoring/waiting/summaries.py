"""Waits in the groups that the home page and Flower show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

from notifyhub.core import queues
from notifyhub.delivery.models import Pause, PauseScope
from notifyhub.monitoring.waiting.causes import PLANNED, Cause, Wait
from notifyhub.providers.routing import alternatives


@dataclass(frozen=True, slots=True)
class Group:
    waits: Sequence[Wait]

    @property
    def total(self) -> Wait | None:
        return reduce(add, self.waits) if self.waits else None

    @property
    def late(self) -> Wait | None:
        return Group([wait for wait in self.waits if wait.cause not in PLANNED]).total

    @property
    def planned(self) -> Wait | None:
        return Group([wait for wait in self.waits if wait.cause in PLANNED]).total


def by_queue(waits: Sequence[Wait]) -> dict[str, Group]:
    return {name: Group([wait for wait in waits if wait.queue == name]) for name in queues.ALL}


def by_cause(waits: Sequence[Wait]) -> list[Group]:
    """One group for each cause and subject."""
    groups = defaultdict(list)
    for wait in waits:
        groups[wait.cause, wait.subject].append(wait)
    return [Group(alike) for alike in groups.values()]


def held_by(pause: Pause, waits: Sequence[Wait]) -> Wait | None:
    return Group([w for w in waits if (w.cause, w.subject) == (Cause.PAUSED, pause.key)]).total


def held_by_alternatives(pause: Pause, waits: Sequence[Wait]) -> Wait | None:
    """Waits that a paused provider could take, but that count under a paused or down
    alternative.
    """
    if pause.scope != PauseScope.PROVIDER or not (others := alternatives(pause.name)):
        return None
    keys = {Pause(scope=pause.scope, name=other.name).key for other in others}
    causes = {(Cause.PROVIDER_DOWN, ""), *((Cause.PAUSED, key) for key in keys)}
    on_channel = (wait for wait in waits if wait.queue.startswith(f"{others[0].channel}."))
    return Group([wait for wait in on_channel if (wait.cause, wait.subject) in causes]).total
