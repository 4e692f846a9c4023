"""Starting and clearing alerts, once each, however many processes watch."""

import logging
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from django.db import transaction

from notifyhub.monitoring.config import Config
from notifyhub.monitoring.findings import Finding, findings
from notifyhub.monitoring.models import Alert, Notice, Turn, Watch

EVERY = timedelta(seconds=5)
LONGEST_GAP = timedelta(seconds=60)  # between checks; after a longer gap, grace periods restart
KEPT_FOR = timedelta(days=7)  # after clearing, along with any unsent notices

logger = logging.getLogger(__name__)


@transaction.atomic
def look(config: Config, destinations: Collection[str], now: datetime) -> None:
    """Start and clear alerts. Does nothing if another process is doing so, or just has."""
    watch = _take_turn(now)
    if watch is None:
        return
    alerts = {(alert.kind, alert.subject): alert for alert in Alert.objects.filter(cleared_at=None)}
    present = []
    for finding in findings(config, now):
        if alert := alerts.pop((finding.kind, finding.subject), None):
            alert.detail, alert.seen_at = finding.detail, now
            present.append(alert)
        elif now - watch.since >= finding.grace:
            present.append(_start(finding, now))
    _keep_open(present, destinations, now)
    for alert in alerts.values():
        if now - alert.seen_at >= config.clear_after:  # flapping stays one alert
            _clear(alert, now)
    Alert.objects.filter(cleared_at__lt=now - KEPT_FOR).delete()


def _take_turn(now: datetime) -> Watch | None:
    Watch.objects.get_or_create(id=1, defaults={"since": now, "looked_at": now - EVERY})
    due = Watch.objects.filter(looked_at__lte=now - EVERY)
    watch = due.select_for_update(skip_locked=True).first()
    if watch:
        if now - watch.looked_at > LONGEST_GAP:
            watch.since = now
        watch.looked_at = now
        watch.save()
    return watch


def _start(finding: Finding, now: datetime) -> Alert:
    alert = Alert.objects.create(
        kind=finding.kind,
        subject=finding.subject,
        detail=finding.detail,
        started_at=now,
        seen_at=now,
    )
    logger.error("Alert: %s. %s", alert, alert.detail)
    return alert


def _keep_open(alerts: Sequence[Alert], destinations: Collection[str], now: datetime) -> None:
    """Update open alerts, and queue notices for any destination that has not had one yet."""
    Alert.objects.bulk_update(alerts, ["detail", "seen_at"])
    notices = [
        Notice(alert=alert, turn=Turn.STARTED, destination=destination, due_at=now)
        for alert in alerts
        for destination in destinations
    ]
    Notice.objects.bulk_create(notices, ignore_conflicts=True)


def _clear(alert: Alert, now: datetime) -> None:
    alert.cleared_at = now
    alert.save()
    Notice.objects.bulk_create(
        Notice(alert=alert, turn=Turn.CLEARED, destination=told.destination, due_at=now)
        for told in alert.notices.all()
    )
    logger.warning("Cleared: %s.", alert)
