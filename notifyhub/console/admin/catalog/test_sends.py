"""The outcome of a test send, for the template editor and a campaign's page."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from notifyhub.delivery.history.loading import load
from notifyhub.delivery.history.timeline import DeliveryTimeline, Timeline
from notifyhub.delivery.models import EventKind, Notification
from notifyhub.delivery.statuses import OPEN, Status
from preferences.models import Channel

NO_ADDRESS = "Your account has no email address. An administrator can add one."
EAGER_FOR = timedelta(minutes=1)


def own_address(request: HttpRequest) -> str:
    return getattr(request.user, "email", "")


def token_for(request: HttpRequest, notification: Notification, what: str) -> str:
    """A token that lets the tester follow this message without permission to read others."""
    return signing.dumps([str(notification.id), what], salt=_salt(request))


def outcome_view(request: HttpRequest, token: str) -> HttpResponse:
    if (test := outcome(request, token)) is None:
        raise Http404
    return TemplateResponse(request, "console/test_outcome.html", {"test": test})


def outcome(request: HttpRequest, token: str) -> dict[str, Any] | None:
    try:
        id, what = signing.loads(token, salt=_salt(request))
    except signing.BadSignature:
        return None
    if (sent := next(iter(load([UUID(id)])), None)) is None:
        return None
    deliveries = Timeline.of(sent).deliveries
    return {
        "token": token,
        "what": what,
        "sent_at": _clock(sent.created_at),
        "to": sent.to.get("email") if sent.to else sent.recipient,
        "rows": [
            (Channel(delivery.channel).label, delivery.status, _words(delivery))
            for delivery in deliveries
        ],
        "may_move": any(delivery.status in (*OPEN, Status.SENT) for delivery in deliveries),
        "every": 1 if timezone.now() - sent.created_at < EAGER_FOR else 10,
    }


def _salt(request: HttpRequest) -> str:
    return f"test send by {request.user.pk}"


def _words(delivery: DeliveryTimeline) -> str:
    """The outcome in words. A vendor's detail is left out, since it may quote the address."""
    last = delivery.events[-1] if delivery.events else None
    explains = last and last.kind == EventKind.DECISION and last.status == delivery.status
    return f"{delivery.words(_clock)} {last.detail if last and explains else ''}".strip()


def _clock(at: datetime) -> str:
    return f"{at:%-d %b, %H:%M} UTC"
