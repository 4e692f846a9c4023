"""Text that is encrypted under the secret key, so that a database dump does not give it away."""

import base64

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac


def encrypt(secret: str, context: str = "") -> str:
    """Encrypt text. It can be decrypted only with the same `context`."""
    return _cipher(settings.SECRET_KEY, context).encrypt(secret.encode()).decode()


def decrypt(ciphertext: str, context: str = "") -> str | None:
    """None if the key that encrypted the text is gone, or the context differs."""
    keys = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    try:
        return MultiFernet(_cipher(key, context) for key in keys).decrypt(ciphertext).decode()
    except InvalidToken:
        return None


def reencrypted(ciphertext: str) -> str:
    """Re-encrypt under the current key. Text that is already so, or unreadable, is unchanged."""
    try:
        _cipher(settings.SECRET_KEY).decrypt(ciphertext)
    except InvalidToken:
        if secret := decrypt(ciphertext):
            return encrypt(secret)
    return ciphertext


def _cipher(key: str | bytes, context: str = "") -> Fernet:
    derived = salted_hmac("webhook-secrets", context, key, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(derived))
