"""What a production process refuses to start with. `check --deploy` reports the same."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core import checks
from django.core.exceptions import ImproperlyConfigured

from notifyhub.core.configfile import ConfigError

SHORTEST_SECRET = 32
FEWEST_DIFFERENT = 8
PLACEHOLDERS = ("changeme", "change-me", "change_me", "django-insecure")


def refuse_if_unsafe(*, sends: bool) -> None:
    """A process that never `sends` need not be given the vendors' credentials."""
    if settings.DEV_STACK:
        return
    if found := [*unsafe_settings(), *(unusable_providers() if sends else ())]:
        raise ImproperlyConfigured(" ".join(found))


def deploy_check(**_: Any) -> list[checks.Error]:
    found = [*unsafe_settings(), *unusable_providers()]
    return [checks.Error(message, id="notifyhub.E001") for message in found]


def unsafe_settings() -> Iterator[str]:
    if _is_weak(_secret_key()):
        yield (
            f"NOTIFYHUB_SECRET_KEY is too weak: it needs {SHORTEST_SECRET} or more random "
            "characters. Make one with `openssl rand -hex 32`."
        )
    if settings.DEBUG:
        yield "NOTIFYHUB_DEBUG is on, which shows secrets on error pages. Unset it."


def unusable_providers() -> Iterator[str]:
    from notifyhub.providers.config import configured_providers  # which most commands never need

    try:
        configured_providers()
    except ConfigError as error:
        yield f"NOTIFYHUB_PROVIDERS cannot be used: {' '.join(str(error).splitlines())}"


def _secret_key() -> str:
    try:
        return str(settings.SECRET_KEY)
    except ImproperlyConfigured:  # how Django says that it is empty
        return ""


def _is_weak(secret: str) -> bool:
    return (
        len(secret) < SHORTEST_SECRET
        or len({*secret}) < FEWEST_DIFFERENT
        or any(word in secret.lower() for word in PLACEHOLDERS)
    )
