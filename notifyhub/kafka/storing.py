"""Accepting a batch of one producer's events, so that one bad event cannot stop the rest."""

import logging
import traceback
from collections.abc import Sequence

from django.db import InterfaceError, InternalError, OperationalError, ProgrammingError

from notifyhub.api.problems import Problem
from notifyhub.delivery.intake.accept import accept
from notifyhub.delivery.intake.submissions import Refused
from notifyhub.kafka.events import Raw, Reader, in_event_terms
from notifyhub.producers.models import Producer

DATABASE_AWAY = (OperationalError, InterfaceError, InternalError)
NOT_THE_EVENT = (*DATABASE_AWAY, ProgrammingError, MemoryError)

logger = logging.getLogger(__name__)


def store(producer: Producer, values: Sequence[Raw]) -> list[Problem | None]:
    """For each message, why it was refused, or None once it is committed. Safe to repeat."""
    try:
        return _store(producer, values)
    except NOT_THE_EVENT:
        raise
    except Exception as error:
        if len(values) > 1:
            half = len(values) // 2
            return store(producer, values[:half]) + store(producer, values[half:])
        # Not the error's own text, which may quote the event.
        trace = "".join(traceback.format_tb(error.__traceback__))
        logger.error("An event could not be stored: %s\n%s", type(error).__name__, trace)
        return [Problem(500, "internal_error", f"Storing it raised {type(error).__name__}.")]


def _store(producer: Producer, values: Sequence[Raw]) -> list[Problem | None]:
    events = list(map(Reader().read, values))
    results = iter(accept(producer, [event for event in events if not isinstance(event, Problem)]))
    outcomes = [event if isinstance(event, Problem) else next(results) for event in events]
    return [_problem(outcome) for outcome in outcomes]


def _problem(outcome: object) -> Problem | None:
    if isinstance(outcome, Refused):
        return in_event_terms(Problem.refused(outcome))
    return outcome if isinstance(outcome, Problem) else None
