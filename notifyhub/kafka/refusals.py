"""Refusals as values, since each message of a batch has a result of its own."""

from collections.abc import Callable, Sequence
from typing import Any

from rest_framework.exceptions import APIException

from notifyhub.api.problems import Problem, problem_for
from notifyhub.campaigns.errors import ListInUse
from notifyhub.producers.models import Producer


def tried(work: Callable[..., object], *arguments: object) -> object:
    """The result, or the Problem with which the API would answer."""
    try:
        return work(*arguments)
    except (Problem, APIException, ListInUse) as error:
        return problem_for(error)


def together(
    producer: Producer,
    store: Callable[[Producer, list[Any]], Sequence[object]],
    items: Sequence[Any],
) -> list[object]:
    """Stores the items that are not problems, and gives each result in its item's place."""
    results = iter(store(producer, [item for item in items if not isinstance(item, Problem)]))
    return [item if isinstance(item, Problem) else next(results) for item in items]
