"""Errors as RFC 9457 problem details, each with a stable `code` and `errors` by field."""

from collections.abc import Iterator, Mapping
from http import HTTPStatus
from itertools import islice
from typing import Any

from django.conf import settings
from django.core.exceptions import (
    DisallowedHost,
    ObjectDoesNotExist,
    RequestDataTooBig,
    TooManyFieldsSent,
)
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views import defaults
from rest_framework import exceptions

from notifyhub.campaigns.errors import InvalidCampaign, ListInUse, WrongStatus
from notifyhub.delivery.intake.accept import KEY_REUSED, OVERLOADED
from notifyhub.delivery.intake.submissions import Refused
from notifyhub.sequences.starts import NOT_ALLOWED

MOST_ERRORS = 50
OVERLOAD_WAIT = 10  # seconds
BODY_LIMIT = f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MB"
TOO_LARGE = f"The limit is {BODY_LIMIT} a request."


class Problem(Exception):
    def __init__(
        self,
        status: int,
        code: str,
        detail: str = "",
        errors: Mapping[str, Any] | None = None,
        *,
        retry_after: int = 0,
    ) -> None:
        self.status, self.code = status, code
        self.errors: dict[str, list[str]] = {}
        for field, message in islice(_flatten(errors or {}), MOST_ERRORS):
            self.errors.setdefault(field[:200] or "body", []).append(message)
        self.detail = detail or " ".join(f"{f}: {said[0]}" for f, said in self.errors.items())
        self.headers = {"Retry-After": str(retry_after)} if retry_after else {}

    @classmethod
    def refused(cls, refusal: Refused) -> "Problem":
        if refusal is OVERLOADED:
            return cls(429, refusal.code, errors=refusal.errors, retry_after=OVERLOAD_WAIT)
        status = {KEY_REUSED.code: 422, NOT_ALLOWED: 403}.get(refusal.code, 400)
        return cls(status, refusal.code, errors=refusal.errors)

    @classmethod
    def invalid(cls, error: exceptions.ValidationError) -> "Problem":
        return cls(400, "invalid", errors={"": error.detail})

    def body(self) -> dict[str, Any]:
        return {
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            "errors": self.errors,
        }

    def response(self) -> JsonResponse:
        kind = "application/problem+json"
        return JsonResponse(
            self.body(), status=self.status, headers=self.headers, content_type=kind
        )


def handle(error: Exception, context: object) -> HttpResponse | None:
    """Django REST framework's exception handler. Unexpected errors return None, and so a 500."""
    problem = problem_for(error)
    return problem.response() if problem else None


def problem_for(error: Exception) -> Problem | None:
    match error:
        case Problem():
            problem = error
        case exceptions.ValidationError():
            problem = Problem.invalid(error)
        case InvalidCampaign():
            problem = Problem(400, "invalid", errors=error.errors)
        case WrongStatus():
            problem = Problem(409, "wrong_status", errors={"status": str(error)})
        case ListInUse():
            problem = Problem(409, "list_in_use", errors={"name": str(error)})
        case Http404() | ObjectDoesNotExist():
            problem = Problem(404, "not_found", "There is nothing with this id.")
        case exceptions.APIException():
            problem = Problem(error.status_code, error.default_code, str(error.detail))
            if challenge := getattr(error, "auth_header", None):
                problem.headers["WWW-Authenticate"] = challenge
        case RequestDataTooBig():
            problem = Problem(413, "too_large", errors={"body": TOO_LARGE})
        case TooManyFieldsSent():
            problem = Problem(400, "invalid", errors={"query": "Too many parameters."})
        case OperationalError() | InterfaceError():
            problem = Problem(
                503, "unavailable", "The database did not answer. Try again.", retry_after=1
            )
        case _:
            return None
    return problem


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.bad_request(request, exception)
    if isinstance(exception, DisallowedHost):
        return Problem(400, "invalid", "The Host header does not name this server.").response()
    return Problem(400, "invalid", "The request could not be read.").response()


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return Problem(404, "not_found", "There is no such route.").response()
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        return Problem(
            500, "internal_error", "It is safe to try again with the same key."
        ).response()
    return defaults.server_error(request)


def _flatten(errors: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Nested errors under dotted names, such as `user.devices.0.token`."""
    if isinstance(errors, str):
        yield path, str(errors)
        return
    for key, inner in errors.items() if isinstance(errors, Mapping) else enumerate(errors):
        is_message = isinstance(errors, list) and isinstance(inner, str)
        name = "" if is_message or key == "non_field_errors" else str(key)
        yield from _flatten(inner, ".".join(filter(None, [path, name])))
