"""Accepting a batch of one topic's messages in order, so that a bad one cannot stop the rest."""

import logging
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from django.db import InterfaceError, InternalError, OperationalError, ProgrammingError

from notifyhub.api.problems import Problem
from notifyhub.delivery.intake.accept import accept
from notifyhub.delivery.intake.submissions import Refused
from notifyhub.kafka import actions
from notifyhub.kafka.config import Topic
from notifyhub.kafka.events import Raw, Reader, in_event_terms
from notifyhub.kafka.refusals import together
from notifyhub.producers.models import Producer

DATABASE_AWAY = (OperationalError, InterfaceError, InternalError)
NOT_THE_EVENT = (*DATABASE_AWAY, ProgrammingError, MemoryError)

Item = TypeVar("Item")
Result = TypeVar("Result")

logger = logging.getLogger(__name__)


def store(
    producer: Producer, values: Sequence[Raw], topic: Topic | None = None
) -> list[Problem | None]:
    """For each message, why it was refused, or None once it is committed. Safe to repeat."""
    if topic and topic.carries:
        read = _isolating(lambda some: [actions.read(raw, topic.carries) for raw in some], values)
        outcomes = together(producer, _perform, read)
    else:
        reader = Reader(topic.fields if topic else ())
        outcomes = _isolating(partial(_accept, producer, reader), values)
    return [_problem(outcome) for outcome in outcomes]


def _accept(producer: Producer, reader: Reader, values: Sequence[Raw]) -> list[object]:
    outcomes = together(producer, accept, list(map(reader.read, values)))
    return [in_event_terms(Problem.refused(o)) if isinstance(o, Refused) else o for o in outcomes]


def _perform(producer: Producer, requests: list[actions.Request]) -> list[object]:
    perform = partial(actions.perform, producer)
    return [outcome for step in actions.in_steps(requests) for outcome in _isolating(perform, step)]


def _isolating(
    work: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]
) -> list[Result | Problem]:
    """Halves the items until those that meet a bug are alone."""
    try:
        return list(work(items))
    except NOT_THE_EVENT:
        raise
    except Exception as error:
        if len(items) > 1:
            half = len(items) // 2
            return _isolating(work, items[:half]) + _isolating(work, items[half:])
        # Not the error's own text, which may quote the event.
        trace = "".join(traceback.format_tb(error.__traceback__))
        logger.error("An event could not be stored: %s\n%s", type(error).__name__, trace)
        return [Problem(500, "internal_error", f"Storing it raised {type(error).__name__}.")]


def _problem(outcome: object) -> Problem | None:
    if isinstance(outcome, Refused):
        return Problem.refused(outcome)
    return outcome if isinstance(outcome, Problem) else None
