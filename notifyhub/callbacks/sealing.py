"""Webhooks' secrets are encrypted under the secret key, so a database dump cannot forge events."""

import base64

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac


def seal(secret: str) -> str:
    return _cipher(settings.SECRET_KEY).encrypt(secret.encode()).decode()


def unseal(sealed: str) -> str | None:
    """None if the key that sealed it is gone."""
    keys = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    try:
        return MultiFernet(map(_cipher, keys)).decrypt(sealed).decode()
    except InvalidToken:
        return None


def resealed(sealed: str) -> str:
    """Under the present key. The same text if it is so already, or cannot be read."""
    try:
        _cipher(settings.SECRET_KEY).decrypt(sealed)
    except InvalidToken:
        if secret := unseal(sealed):
            return seal(secret)
    return sealed


def _cipher(key: str | bytes) -> Fernet:
    derived = salted_hmac("webhook-secrets", "", key, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(derived))
