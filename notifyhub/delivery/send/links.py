"""Signed tokens in messages: unsubscribe and preference links, and push receipts.

They are signed with a key kept in the database, so they survive a change of the secret key. None of
them expires.
"""

import hashlib
import secrets
from dataclasses import dataclass
from functools import cache
from typing import Any
from uuid import UUID

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.hmac import HMAC
from django.conf import settings
from django.core.signing import Signer, b64_decode, b64_encode

from notifyhub.delivery.models import LinkKey

EVERYWHERE = "everywhere"  # the `reach` that takes an unsubscribe link beyond its tenant


@dataclass(frozen=True, slots=True)
class Unsubscription:
    """What an unsubscribe link holds: enough to work after the delivery has been deleted."""

    delivery_id: UUID
    recipient_id: int | None  # None for a message sent with `to`
    category: str
    channel: str
    address_hash: UUID
    tenant_id: str | None = None


def unsubscribe_url(what: Unsubscription) -> str:
    who = f"{what.recipient_id or ''}.{what.address_hash.hex}"
    token = _signer("unsubscribe").sign(
        f"{what.delivery_id.hex}.{who}.{what.channel}.{what.category}{_ending(what.tenant_id)}"
    )
    return f"{settings.PUBLIC_URL}/unsubscribe/{token}"


def read_unsubscription(token: str) -> Unsubscription:
    """Like the other readers, raises `django.core.signing.BadSignature`."""
    fields = _signer("unsubscribe").unsign(token)
    delivery, recipient, address, channel, rest = fields.split(".", 4)
    recipient_id, (category, tenant_id) = int(recipient) if recipient else None, _split_tenant(rest)
    return Unsubscription(UUID(delivery), recipient_id, category, channel, UUID(address), tenant_id)


def preferences_url(recipient_id: int, tenant_id: str | None = None) -> str:
    token = _signer("preferences").sign(f"{recipient_id}{_ending(tenant_id)}")
    return f"{settings.PUBLIC_URL}/preferences/{token}"


def read_preferences_token(token: str) -> tuple[int, str | None]:
    """The user's primary key, and the tenant that the page is for."""
    recipient, tenant_id = _split_tenant(_signer("preferences").unsign(token))
    return int(recipient), tenant_id


def _ending(tenant_id: str | None) -> str:
    """Encoded, since a mail client may end a link at a colon or an @."""
    return f".{b64_encode(tenant_id.encode()).decode()}" if tenant_id else ""


def _split_tenant(text: str) -> tuple[str, str | None]:
    rest, _, encoded = text.partition(".")
    return rest, b64_decode(encoded.encode()).decode() or None


def push_receipt(delivery_id: UUID) -> str:
    return _signer("receipt").sign(delivery_id.hex)


def read_push_receipt(receipt: str) -> UUID:
    return UUID(_signer("receipt").unsign(receipt))


@cache
def link_key() -> str:
    key, _ = LinkKey.objects.get_or_create(pk=1, defaults={"value": secrets.token_hex(32)})
    return key.value


class _KeyedOnce(Signer):
    """Django's signatures, without deriving the key again for each."""

    def __init__(self, purpose: str) -> None:
        super().__init__(key=link_key(), salt=purpose, sep=".", fallback_keys=[])
        derived = hashlib.sha256(f"{purpose}signer{link_key()}".encode()).digest()
        self._keyed = HMAC(derived, SHA256())  # copied in half the time of the standard library's

    def signature(self, value: Any, key: Any = None) -> str:
        digest = self._keyed.copy()
        digest.update(value.encode(errors="replace"))
        return b64_encode(digest.finalize()).decode()


_signer = cache(_KeyedOnce)
