"""The `Idempotency-Key` header, for routes that create or send. Notifications store their own."""

import json
from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from drf_spectacular.utils import OpenApiParameter
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from notifyhub.api.problems import Problem
from notifyhub.core.idempotency.operations import KeyReused, Operation
from notifyhub.producers.models import Producer

HEADER = "Idempotency-Key"
LONGEST_KEY = 255
LIFETIME = timedelta(days=1)
IDEMPOTENCY_KEY = OpenApiParameter(
    HEADER,
    str,
    OpenApiParameter.HEADER,
    description="For a day, a repeat with this key does nothing and gets the first answer.",
)


def once(
    request: Request, producer: Producer, body: object, act: Callable[[], Response]
) -> Response:
    """Run `act` once for each key. The key commits with its writes, so an error leaves it
    unused.
    """
    if not (key := request.headers.get(HEADER)):
        return act()
    if len(key) > LONGEST_KEY:
        raise Problem(400, "invalid", errors={HEADER: f"The limit is {LONGEST_KEY} characters."})
    operation = Operation(["api", producer.pk, request.path_info, key], LIFETIME, body)
    with transaction.atomic():
        while not operation.begin():  # loops only if the record expires at this moment
            if repeated := _first_response(operation):
                return repeated
        response = act()
        rendered = JSONRenderer().render(response.data).decode()
        operation.finish({"status": response.status_code, "body": rendered})
        return response


def _first_response(operation: Operation) -> Response | None:
    try:
        answer = operation.answer()
    except KeyReused:
        errors = {HEADER: "This key was used with another body."}
        raise Problem(422, "idempotency_key_reused", errors=errors) from None
    if answer is None:
        return None
    headers = {"Idempotent-Replayed": "true"}
    return Response(json.loads(answer["body"] or "null"), answer["status"], headers=headers)
