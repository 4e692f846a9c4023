"""Doing what a request asks only once, however often it comes.

An answer may hold a secret or name a person. It is encrypted under the secret key together with
the request, which is not stored, so only a repeat of that request can read it.
"""

import hashlib
import json
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from notifyhub.core.encryption import decrypt, encrypt
from notifyhub.core.idempotency.models import Record


class KeyReused(Exception):
    """The key was already used for a different request."""


class Operation:
    def __init__(self, key: Sequence[object], lifetime: timedelta, content: object = None) -> None:
        """Requests with one `key` are one operation, and must have the same `content`."""
        self._digest, self._context = _digest(key), _digest([key, content])
        self._lifetime = lifetime
        self._record = Record.objects.filter(digest=self._digest)

    def begin(self) -> bool:
        """False for a repeat. This waits for any transaction in which the operation was begun."""
        now = timezone.now()
        self._record.filter(expires_at__lte=now).delete()
        defaults = {"expires_at": now + self._lifetime}
        return Record.objects.get_or_create(digest=self._digest, defaults=defaults)[1]

    def finish(self, answer: dict[str, Any]) -> None:
        self._record.update(encrypted_answer=encrypt(json.dumps(answer), self._context))

    def abandon(self) -> None:
        """Nothing was done, so a repeat starts afresh."""
        self._record.delete()

    def answer(self) -> dict[str, Any] | None:
        """The stored answer; None if the operation has not finished, or has expired."""
        record = self._record.filter(expires_at__gt=timezone.now()).first()
        if not (record and record.encrypted_answer):
            return None
        if (text := decrypt(record.encrypted_answer, self._context)) is None:
            raise KeyReused
        return dict(json.loads(text))


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
