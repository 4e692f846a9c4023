"""Waits in the groups that the home page and Flower show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

from notifyhub import queues
from notifyhub.monitoring.waiting.causes import PLANNED, Cause, Wait, totals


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
    """One for each cause and subject."""
    groups = defaultdict(list)
    for wait in waits:
        groups[wait.cause, wait.subject].append(wait)
    return [Group(alike) for alike in groups.values()]


def by_pause(waits: Sequence[Wait]) -> dict[str, Wait]:
    """By each pause's key."""
    return totals((w for w in waits if w.cause == Cause.PAUSED), lambda wait: wait.subject)
