"""What became of a test send, for the editor and for a campaign's page."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from notifyhub.delivery.models import EventKind, Notification
from notifyhub.delivery.statuses import OPEN, Status
from notifyhub.delivery.stories import Leg, Story
from notifyhub.delivery.tracing import with_events
from preferences.models import Channel

NO_ADDRESS = "Your account has no email address. An administrator can add one."
REMEMBERED = 20
EAGER_FOR = timedelta(minutes=1)


def own_address(request: HttpRequest) -> str:
    return getattr(request.user, "email", "")


def remember(request: HttpRequest, page: str, notification: Notification, what: str) -> None:
    """In the session, since a tester may follow their own tests and no other message."""
    others = [test for test in request.session.get("tests", []) if test["page"] != page]
    latest = {"page": page, "id": str(notification.id), "what": what}
    request.session["tests"] = [*others[-REMEMBERED:], latest]


def latest(request: HttpRequest, page: str) -> dict[str, Any] | None:
    return _outcome(request, "page", page)


def outcome_view(request: HttpRequest, id: UUID) -> HttpResponse:
    if (test := _outcome(request, "id", str(id))) is None:
        raise Http404
    return TemplateResponse(request, "console/test_outcome.html", {"test": test})


def _outcome(request: HttpRequest, key: str, value: str) -> dict[str, Any] | None:
    test = next((each for each in request.session.get("tests", []) if each[key] == value), None)
    if not (test and (sent := with_events(Notification.objects.filter(id=test["id"])).first())):
        return None
    legs = Story.of(sent).deliveries
    return {
        **test,
        "sent_at": _clock(sent.created_at),
        "to": sent.to.get("email") if sent.to else sent.recipient,
        "rows": [(Channel(leg.channel).label, leg.status, _words(leg)) for leg in legs],
        "may_move": any(leg.status in (*OPEN, Status.SENT) for leg in legs),
        "every": 1 if timezone.now() - sent.created_at < EAGER_FOR else 10,
    }


def _words(leg: Leg) -> str:
    """With a rule's explanation, but not a vendor's, which may quote the user's address."""
    last = leg.events[-1] if leg.events else None
    explains = last and last.kind == EventKind.DECISION and last.status == leg.status
    return f"{leg.words(_clock)} {last.detail if last and explains else ''}".strip()


def _clock(at: datetime) -> str:
    return f"{at:%-d %b, %H:%M} UTC"
