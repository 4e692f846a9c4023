"""The alert about PostgreSQL itself, which cannot be stored in PostgreSQL.

Each web process keeps it in memory, and they agree through Redis on which one sends each notice.
Without Redis each sends its own, since a duplicate is better than no alert.
"""

import json
import logging
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID, uuid5

from django.utils import timezone

from notifyhub.core.broker import BrokerAway, redis_client
from notifyhub.monitoring.alerts import KEPT_FOR
from notifyhub.monitoring.config import Config
from notifyhub.monitoring.dispatching import LEASE
from notifyhub.monitoring.models import Alert, Kind, Notice, Turn
from notifyhub.monitoring.readiness import Fault

KEY = "notifyhub:database-alert"  # a hash: the open alert, and when its fault was last seen
DETAILS = {
    Fault.UNREACHABLE: "PostgreSQL does not answer.",
    Fault.READ_ONLY: "PostgreSQL is read-only.",
    Fault.MIGRATIONS_MISSING: "Migrations are missing. Run `notifyhub migrate`.",
    Fault.DISK_FULL: "PostgreSQL's disk is full.",
}

logger = logging.getLogger(__name__)


class DatabaseAlert:
    def __init__(self) -> None:
        self.notices = UnstoredNotices()
        self._faulty_since: datetime | None = None
        self._open: Alert | None = None

    def update(
        self, fault: Fault | None, config: Config, destinations: Collection[str], now: datetime
    ) -> None:
        self._faulty_since = (self._faulty_since or now) if fault else None
        alert = self._open
        if alert and fault:
            alert.seen_at = now
        elif fault and now - (self._faulty_since or now) >= config.database_after:
            alert = Alert(kind=Kind.DATABASE, detail=DETAILS[fault], started_at=now, seen_at=now)
        with suppress(BrokerAway):
            alert = _agree(alert, adopt=self._open is None)
        if alert and not self._open:
            logger.error("Alert: %s. %s", alert, alert.detail)
            self.notices.add(alert, Turn.STARTED, destinations)
        self._open = alert
        if alert and not fault and now - alert.seen_at >= config.clear_after:
            alert.cleared_at, self._open = now, None
            logger.warning("Cleared: %s.", alert)
            self.notices.add(alert, Turn.CLEARED, destinations)
            with suppress(BrokerAway), redis_client() as redis:
                redis.delete(KEY)


def _agree(own: Alert | None, *, adopt: bool) -> Alert | None:
    """Share the alert through Redis: the first to start is used, while any process sees a fault.

    A process that announced its own alert while Redis was down keeps that one, so that it clears
    it.
    """
    with redis_client() as redis:
        if own:
            redis.hsetnx(KEY, "alert", json.dumps([str(own.id), own.detail, str(own.started_at)]))
        text, seen = redis.hmget(KEY, "alert", "seen_at")
        if text is None:
            return own
        id, detail, started = json.loads(text)
        seen_at = datetime.fromisoformat(seen.decode() if seen else started)
        if own and own.seen_at > seen_at:
            seen_at = own.seen_at
            redis.hset(KEY, "seen_at", str(seen_at))
    if own is None or adopt:
        started_at = datetime.fromisoformat(started)
        own = Alert(id=UUID(id), kind=Kind.DATABASE, detail=detail, started_at=started_at)
    own.seen_at = seen_at
    return own


class UnstoredNotices:
    """Every process holds the same notices, and marks in Redis those that it sends."""

    def __init__(self) -> None:
        self._waiting: list[Notice] = []

    def add(self, alert: Alert, turn: Turn, destinations: Collection[str]) -> None:
        now = timezone.now()
        self._waiting = [n for n in self._waiting if now - (n.alert.cleared_at or now) < KEPT_FOR]
        for name in destinations:
            id = uuid5(alert.id, f"{turn} {name}")
            self._waiting.append(Notice(id, alert=alert, turn=turn, destination=name, due_at=now))

    def claim(self, destinations: Collection[str]) -> Notice | None:
        for name in destinations:
            for notice in [each for each in self._waiting if each.destination == name]:
                if notice.due_at and notice.due_at > timezone.now():
                    break
                mark = _mark(notice)
                if mark is None:
                    notice.attempts += 1
                    notice.due_at = timezone.now() + LEASE
                    return notice
                if mark != b"taken":
                    break  # keep the order, so that the last notice gives the current state
                self._waiting.remove(notice)
        return None

    def taken(self, notice: Notice) -> None:
        self._waiting = [each for each in self._waiting if each is not notice]
        with suppress(BrokerAway), redis_client() as redis:
            redis.set(f"{KEY}:{notice.id}", "taken", ex=KEPT_FOR)

    def postpone(self, notice: Notice, wait: timedelta, error: str) -> None:
        notice.due_at = timezone.now() + wait
        with suppress(BrokerAway), redis_client() as redis:
            redis.delete(f"{KEY}:{notice.id}")


def _mark(notice: Notice) -> bytes | None:
    """Another process's mark, or None if this one is to send the notice."""
    with suppress(BrokerAway), redis_client() as redis:
        if not redis.set(f"{KEY}:{notice.id}", "sending", nx=True, ex=LEASE):
            return bytes(redis.get(f"{KEY}:{notice.id}") or b"sending")
    return None
