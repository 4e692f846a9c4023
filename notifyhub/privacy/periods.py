"""How long each kind of data is kept, from the NOTIFYHUB_KEEP_* variables."""

import os
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.core.exceptions import ImproperlyConfigured

from notifyhub.core.durations import format_duration, parse_duration

FOREVER = "forever"
DEFAULTS = {
    "content": "30d",
    "log": "90d",
    "inbox": "90d",
    "locations": "30d",
    "places": FOREVER,
    "empty_lists": FOREVER,
    "devices": "270d",  # when FCM itself gives up on an Android device
}
KEY_WINDOW = timedelta(days=7)  # how long a producer may repeat a request
SHORTEST = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Period:
    now: datetime
    length: timedelta

    @property
    def start(self) -> datetime:
        return self.now - self.length

    @property
    def slack(self) -> timedelta:
        """The tolerance on the period's end, and the time between repeated scans."""
        return min(self.length / 10, timedelta(days=1))


def periods_at(now: datetime) -> dict[str, Period]:
    """Content is kept no longer than the log."""
    lengths = read_periods()
    if log := lengths.get("log"):
        lengths["content"] = min(lengths.get("content", log), log)
    return {kind: Period(now, length) for kind, length in lengths.items()}


def read_periods() -> dict[str, timedelta]:
    """The retention period of each kind of data. Kinds that are kept for ever are left out."""
    given = {kind: os.environ.get(_variable(kind), "").strip() for kind in DEFAULTS}
    texts = {kind: text or DEFAULTS[kind] for kind, text in given.items()}
    return {kind: _period(kind, text) for kind, text in texts.items() if text.lower() != FOREVER}


def _period(kind: str, text: str) -> timedelta:
    try:
        period = parse_duration(text)
    except ValueError as error:
        raise ImproperlyConfigured(f"{_variable(kind)}: {error}, or write {FOREVER}") from None
    least, why = (
        (KEY_WINDOW, ", since it holds idempotency keys") if kind == "log" else (SHORTEST, "")
    )
    if period < least:
        raise ImproperlyConfigured(
            f"{_variable(kind)} must be at least {format_duration(least)}{why}. "
            f"To keep everything, write {FOREVER}."
        )
    return period


def _variable(kind: str) -> str:
    return f"NOTIFYHUB_KEEP_{kind.upper()}"
