"""What an API key may do: its scopes, its rate, its types, and whose notifications it sees."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from django.db.models import Q
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from notifyhub.api.problems import Problem
from notifyhub.core.throttling import Throttle
from notifyhub.delivery.intake.submissions import Submission
from notifyhub.delivery.models import Notification
from notifyhub.producers.models import ApiKey, KeyScope

if TYPE_CHECKING:
    from rest_framework.views import APIView

READING_ALL = (KeyScope.READ, KeyScope.OPERATE)


class KeyMayCall(BasePermission):
    """Requires one of the view's `scopes`, or of its `reading_scopes` for a read.

    A view that names no scopes refuses every key.
    """

    def has_permission(self, request: Request, view: "APIView") -> bool:
        key = request.auth
        if not isinstance(key, ApiKey):
            return True
        if key.rate and (wait := Throttle(key.rate, "key", key.prefix).hit()):
            detail = f"The limit of this key is {key.rate}."
            raise Problem(429, "rate_limited", detail, retry_after=wait)
        method = request.method or ""
        if hasattr(view, method.lower()):  # an unsupported method gets 405 instead
            require(key, *scopes_for(view, method))
        return True


def scopes_for(view: Any, method: str) -> tuple[str, ...]:
    reading = getattr(view, "reading_scopes", ()) if method in SAFE_METHODS else ()
    return (*getattr(view, "scopes", ()), *reading)


def require(key: ApiKey, *scopes: str) -> None:
    if not key.has_any(*scopes):
        raise Problem(403, "missing_scope", f"This needs a key with the scope {either(*scopes)}.")


def either(*scopes: str) -> str:
    return " or ".join(f"`{scope}`" for scope in scopes)


def type_problem(key: ApiKey, type: str) -> Problem | None:
    if key.covers(type):
        return None
    message = f"This key is only for {', '.join(key.types)}."
    return Problem(403, "type_not_allowed", errors={"type": message})


def submission_problem(key: ApiKey, submission: Submission) -> Problem | None:
    # Whoever can change a user's address can have their password resets sent to it.
    if submission.user is not None and not key.has_any(KeyScope.USERS):
        message = f"Changing a user needs a key with the scope {either(KeyScope.USERS)}."
        return Problem(403, "missing_scope", errors={"user": message})
    return type_problem(key, submission.type)


def within_reach(key: ApiKey, wider: Collection[str] = READING_ALL) -> Q:
    """A filter for the key's own notifications or campaigns, or all with a `wider` scope."""
    reach = Q() if key.has_any(*wider) else Q(producer=key.producer_id)
    return reach & Q(type__in=key.types) if key.types else reach


def reaches(key: ApiKey, notification: Notification, wider: Collection[str]) -> bool:
    """`within_reach`, for a notification that is already loaded."""
    is_open_to_it = key.has_any(*wider) or notification.producer_id == key.producer_id
    return is_open_to_it and key.covers(notification.type)
