"""The short-lived token with which one user's app reaches `/me` and the socket."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from django.conf import settings
from django.core import signing

from notifyhub.inbox.owners import open_inboxes
from preferences.models import Tenant

LIFETIME = timedelta(hours=1)
SALT = "user-token"


@dataclass(frozen=True, slots=True)
class Grant:
    recipient_id: int
    inbox_id: int
    app: str  # empty for all of the user's apps
    expires_at: datetime


def issue(recipient_id: int, app: str, tenant: Tenant | None = None) -> str:
    fields = [recipient_id, app]
    if tenant:
        fields += open_inboxes([(recipient_id, tenant)]).values()
    return signing.dumps(fields, salt=SALT)


def read(token: str) -> Grant:
    """Raises `signing.BadSignature`, or its subclass `SignatureExpired`."""
    recipient_id, app, *in_tenant = signing.loads(token, salt=SALT, max_age=LIFETIME)
    issued_at = datetime.fromtimestamp(signing.b62_decode(token.split(":")[-2]), UTC)
    return Grant(
        recipient_id, in_tenant[0] if in_tenant else recipient_id, app, issued_at + LIFETIME
    )


def socket_url(token: str) -> str:
    return f"{settings.SOCKET_URL}?{urlencode({'token': token})}"
