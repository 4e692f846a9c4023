"""Rules about when: too late, or not yet."""

from datetime import time, timedelta

from django.conf import settings

from notifyhub.catalog.snapshot import Catalog
from notifyhub.channels import CHANNELS, InQuietHours
from notifyhub.delivery.history.sensitive import secrets_erased
from notifyhub.delivery.rules.decisions import Decision, hold, pause, skip
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.statuses import PausedBy, Reason
from preferences.clock import quiet_until
from preferences.models import Kind, Recipient

GOLDEN_RATIO = 0.6180339887  # its multiples spread consecutive ids evenly over an interval


def expired(job: Job) -> Decision | None:
    if job.delivery.expires_at and job.delivery.expires_at <= job.now:
        return skip(Reason.EXPIRED)
    if secrets_erased(job.notification):
        return skip(Reason.EXPIRED, "Its sensitive data has been erased.")
    return None


def paused(job: Job) -> Decision | None:
    until = job.recipient.paused_until if job.recipient else None
    if until and until > job.now and job.kind != Kind.CRITICAL:
        return pause(until + _spread(job), PausedBy.USER, "The user has paused notifications.")
    return None


def quiet_hours(job: Job) -> Decision | None:
    """Hold a message during quiet hours or, if it goes anyway, perhaps mark it silent."""
    window = quiet_window(job.recipient, job.catalog)
    if job.type.quiet_hours == "send" or not window:
        return None
    until = quiet_until(job.now, job.zone, *window)
    if until is None or (behaviour := CHANNELS[job.channel].quiet_hours) is InQuietHours.EXEMPT:
        return None
    if job.type.quiet_hours == "hold" or behaviour is InQuietHours.WAITS:
        detail = f"Held until {window[1]:%H:%M}, {job.zone.key} time."
        return hold(until + _spread(job), Reason.QUIET_HOURS, detail)
    job.silent = behaviour is InQuietHours.GOES_SILENTLY
    return None


def quiet_window(recipient: Recipient | None, catalog: Catalog) -> tuple[time, time] | None:
    if recipient and recipient.quiet_start is not None and recipient.quiet_end is not None:
        return recipient.quiet_start, recipient.quiet_end
    default = catalog.defaults.quiet_hours
    return (default.start, default.end) if default else None


def _spread(job: Job) -> timedelta:
    """A delay that spreads releases, so that 08:00 is no spike. It is constant for one person."""
    seed = job.notification.recipient_id or job.notification.id.int % 10**6
    spread: timedelta = settings.QUIET_SPREAD
    return spread * (seed * GOLDEN_RATIO % 1)
