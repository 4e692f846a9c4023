"""API keys. Only a hash is stored, so a key is seen once, when it is made."""

import hashlib
import re
import secrets

from django.db import transaction
from django.utils import timezone

from notifyhub.producers.models import ApiKey, Producer

PREFIX_LENGTH = 15


@transaction.atomic
def create_key(producer_name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", producer_name):
        raise ValueError("A producer's name is up to 100 letters, digits, hyphens and underscores.")
    producer, _ = Producer.objects.get_or_create(name=producer_name)
    secret = f"nh_{secrets.token_hex(26)}"
    ApiKey.objects.create(producer=producer, prefix=secret[:PREFIX_LENGTH], digest=_digest(secret))
    return secret


def find_key(secret: str) -> ApiKey | None:
    keys = ApiKey.objects.select_related("producer").filter(revoked_at=None)
    return keys.filter(digest=_digest(secret)).first()


def revoke_key(key_or_prefix: str) -> ApiKey:
    key = ApiKey.objects.get(prefix=key_or_prefix[:PREFIX_LENGTH])
    key.revoked_at = key.revoked_at or timezone.now()
    key.save(update_fields=["revoked_at"])
    return key


def _digest(secret: str) -> str:
    # A fast hash is enough: a key is random, not a password that could be guessed.
    return hashlib.sha256(secret.encode()).hexdigest()
