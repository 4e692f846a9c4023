"""A message of a topic with `carries`: the body of an API request, and the route's name."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from rest_framework.exceptions import ValidationError

from notifyhub.api.problems import Problem
from notifyhub.api.serializers.broadcasts import BroadcastSubmissionSerializer
from notifyhub.api.serializers.sequences import ProductEventSerializer
from notifyhub.api.serializers.submissions import SubmissionSerializer
from notifyhub.broadcasts.accept import accept as accept_broadcast
from notifyhub.delivery.intake.accept import accept
from notifyhub.delivery.intake.submissions import Submission
from notifyhub.kafka import changes
from notifyhub.kafka.events import Raw
from notifyhub.kafka.refusals import together, tried
from notifyhub.producers.models import Producer
from notifyhub.sequences.events import record

CHANGES: dict[str, changes.Change] = {
    "add_members": changes.AddMembers(),
    "remove_member": changes.RemoveMember(),
    "delete_list": changes.DeleteList(),
    "put_tenant": changes.PutTenant(),
    "delete_tenant": changes.DeleteTenant(),
}
# Whoever can change a user's address can have their password resets sent to it.
NO_USER = "A topic cannot change users. Use PUT /users/{id}."


class Request(NamedTuple):
    action: str
    body: dict[str, Any]
    raw: Raw


def read(raw: Raw, carried: Collection[str]) -> Request | Problem:
    """`action` may be left out where a topic carries only one."""
    try:
        body = raw.parsed()
    except Problem as problem:
        return problem
    action = body.pop("action", next(iter(carried)) if len(carried) == 1 else None)
    if not (isinstance(action, str) and action in carried):
        return Problem(400, "invalid", errors={"action": f"Expected one of {', '.join(carried)}."})
    return Request(action, body, raw)


def in_steps(requests: Sequence[Request]) -> Iterator[list[Request]]:
    """In order. Neighbours share a step, and so a transaction, if the API has a batch for them."""
    for action, alike in groupby(requests, lambda request: request.action):
        if action in ("notification", "event"):
            yield list(alike)
        else:
            yield from ([request] for request in alike)


def perform(producer: Producer, step: Sequence[Request]) -> Sequence[object]:
    """For each request its result, which is a Problem or a Refused if it was not accepted."""
    match step[0].action:
        case "notification":
            return together(producer, accept, [tried(_submission, each) for each in step])
        case "event":
            check = ProductEventSerializer.shared().run_validation
            return together(producer, record, [tried(check, each.body) for each in step])
        case "broadcast":
            return [tried(_broadcast, producer, each.body) for each in step]
        case action:
            change = CHANGES[action]
            return [change.take([producer.pk, action], each.body, each.raw.place) for each in step]


def _submission(request: Request) -> Submission:
    submission: Submission = SubmissionSerializer.shared().run_validation(request.body)
    if submission.user is not None:
        raise ValidationError({"user": NO_USER})
    return replace(submission, traceparent=submission.traceparent or request.raw.traceparent)


def _broadcast(producer: Producer, body: dict[str, Any]) -> object:
    return accept_broadcast(producer, BroadcastSubmissionSerializer.shared().run_validation(body))
