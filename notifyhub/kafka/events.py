"""A message of a topic with no `carries`, as the submission that the API would make of it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO
from typing import Any, NamedTuple

from django.core.exceptions import RequestDataTooBig
from rest_framework.exceptions import ValidationError

from notifyhub.api.problems import BODY_LIMIT, Problem
from notifyhub.api.serializers.submissions import SubmissionSerializer
from notifyhub.api.transport import JsonParser
from notifyhub.core.telemetry.traces import well_formed
from notifyhub.delivery.intake.submissions import Submission
from notifyhub.kafka.framing import ID_HEADER, unframed

API_NAMES = {
    "event_type": "type",
    "user_id": "user_id",
    "payload": "data",
    "timestamp": "occurred_at",
    "idempotency_key": "idempotency_key",
    "locale": "locale",
}
EVENT_NAMES = {api: event for event, api in API_NAMES.items()}
REQUIRED = ("event_type", "user_id", "idempotency_key")
UNCHANGED, LOWERED = ("critical", "high", "normal"), ("low", "bulk")
FIRST_MILLISECONDS = 10**11  # 1973 in milliseconds, and 5138 in seconds


class Raw(NamedTuple):
    value: bytes | None
    traceparent: str = ""
    schema_id_in_header: bool = False
    place: str = ""  # its topic, partition and offset

    @classmethod
    def of(cls, value: bytes | None, headers: Any, place: str = "") -> "Raw":
        named = dict(headers or ())
        traceparent = (named.get("traceparent") or b"").decode(errors="replace")
        return cls(value, well_formed(traceparent), ID_HEADER in named, place)

    def parsed(self) -> dict[str, Any]:
        """Raises Problem."""
        value = unframed(self.value or b"", id_in_header=self.schema_id_in_header)
        try:
            message = JsonParser().parse(BytesIO(value))
        except RequestDataTooBig:
            raise Problem(
                413, "too_large", errors={"body": f"The limit is {BODY_LIMIT}."}
            ) from None
        if not isinstance(message, dict):
            raise Problem(400, "invalid", errors={"body": "Expected a JSON object."})
        return message


class Reader:
    """Reuse a reader: building its serializer costs more than using it."""

    def __init__(self, fields: Collection[str] = ()) -> None:
        """`fields` are read as the API's fields of those names, and so do not join the data."""
        self._names = API_NAMES | {name: name for name in fields}
        self._serializer = SubmissionSerializer()

    def read(self, raw: Raw) -> Submission | Problem:
        try:
            event = raw.parsed()
            if missing := [name for name in REQUIRED if event.get(name) is None]:
                raise ValidationError(dict.fromkeys(missing, "This field is required."))
            lowered = _is_lowered(event.pop("priority", None))
            submission: Submission = self._serializer.run_validation(
                _as_request(event, self._names)
            )
        except ValidationError as error:
            return in_event_terms(Problem.invalid(error))
        except Problem as problem:
            return problem
        return replace(submission, bulk=lowered, traceparent=raw.traceparent)


def in_event_terms(problem: Problem) -> Problem:
    """The same problem, with the event's field names in place of the API's."""
    errors = {
        re.sub(r"^\w+", lambda name: EVENT_NAMES.get(name[0], name[0]), field): messages
        for field, messages in problem.errors.items()
    }
    return Problem(problem.status, problem.code, errors=errors)


def _is_lowered(priority: object) -> bool:
    word = priority.lower() if isinstance(priority, str) else priority
    if word not in (None, "", *UNCHANGED, *LOWERED):
        raise ValidationError({"priority": f"Expected one of {', '.join(UNCHANGED + LOWERED)}."})
    return word in LOWERED


def _as_request(event: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    request = {names[name]: value for name, value in event.items() if name in names}
    for name in ("locale", "occurred_at", "actor", "tenant"):
        if request.get(name) == "":  # how protobuf and Go write an unset field
            del request[name]
    others = {name: value for name, value in event.items() if name not in names}
    payload = request.get("data")
    if payload is None or isinstance(payload, dict):  # anything else is for validation to refuse
        request["data"] = others | (payload or {})
    if type(request.get("occurred_at")) in (int, float):
        request["occurred_at"] = _from_epoch(request["occurred_at"])
    return request


def _from_epoch(number: float) -> str:
    try:
        seconds = number / 1000 if number >= FIRST_MILLISECONDS else number
        return datetime.fromtimestamp(seconds, UTC).isoformat()
    except (OverflowError, OSError, ValueError):
        message = "Expected seconds or milliseconds since 1970, or an ISO 8601 time."
        raise ValidationError({"timestamp": message}) from None
