"""A type's `sensitive` fields: masked wherever they are shown, and erased once sent."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, OuterRef, Q
from django.utils.crypto import salted_hmac

from notifyhub.delivery import sql
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.statuses import OPEN, Status
from preferences.models import Channel

MASK = "[hidden]"
SWEEP = 1000
CARRIER_REPORTS_IN = timedelta(minutes=2)


def masked(data: dict[str, Any], paths: Sequence[str]) -> dict[str, Any]:
    for path in paths:
        data = _mask(data, path)
    return data


def full_data(notification: Notification) -> dict[str, Any]:
    data: dict[str, Any] = notification.secrets or notification.data
    return data


def secrets_erased(notification: Notification) -> bool:
    return bool(notification.secrets == {})


def keyed_hash(text: str, secret: str | None = None) -> UUID:
    """For text that may hold a secret: a plain hash of a six-digit code would give it away."""
    return UUID(bytes=salted_hmac("sensitive", text, secret, algorithm="sha256").digest()[:16])


def earlier_hashes(text: str) -> list[UUID]:
    """What `keyed_hash` gave before the secret key was changed."""
    return [keyed_hash(text, str(secret)) for secret in settings.SECRET_KEY_FALLBACKS]


def scrub(text: str, notification: Notification) -> str:
    """Vendors sometimes quote the message in their errors."""
    if text and notification.secrets:
        for value in _hidden_values(notification.secrets, notification.data):
            text = text.replace(value, MASK)
    return text


@sql.by_index()
def erase_unneeded(now: datetime) -> None:
    """They are needed while a delivery is open or could be reopened, by a replay or a receipt."""
    unconfirmed = Q(
        status=Status.SENT, channel=Channel.SMS, updated_at__gt=now - CARRIER_REPORTS_IN
    )
    replayable = (Q(status=Status.DEAD) | unconfirmed) & ~Q(expires_at__lte=now)
    needing = Delivery.objects.filter(Q(status__in=OPEN) | replayable, notification=OuterRef("pk"))
    due = Notification.objects.filter(secrets_check_at__lte=now).order_by("secrets_check_at")
    due = due.select_for_update(skip_locked=True).only("created_at")
    checked = list(due.annotate(needed=Exists(needing))[:SWEEP])
    erasable = [notification.pk for notification in checked if not notification.needed]
    Notification.objects.filter(pk__in=erasable).update(secrets={}, secrets_check_at=None)
    kept = [notification for notification in checked if notification.needed]
    for notification in kept:
        age = now - notification.created_at
        notification.secrets_check_at = now + min(age / 10, timedelta(hours=1))
    Notification.objects.bulk_update(kept, ["secrets_check_at"])


def _mask(value: Any, path: str) -> Any:
    if isinstance(value, list):
        return [_mask(item, path) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get(path) is not None:
        return value | {path: MASK}
    head, _, rest = path.partition(".")
    return value | {head: _mask(value[head], rest)} if rest and head in value else value


def _hidden_values(full: Any, shown: Any) -> Iterator[str]:
    if isinstance(full, dict):
        for key, value in full.items():
            yield from _hidden_values(value, shown if shown == MASK else shown.get(key))
    elif isinstance(full, list):
        for index, value in enumerate(full):
            yield from _hidden_values(value, shown if shown == MASK else shown[index])
    elif shown == MASK and str(full):
        yield str(full)
