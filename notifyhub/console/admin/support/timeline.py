"""A delivery in words that support can pass on, with times on the person's own clock."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from notifyhub.catalog.current import current_catalog
from notifyhub.delivery.models import Delivery, EventKind, Notification
from notifyhub.delivery.statuses import ARRIVED, OPEN, Reason, Status
from notifyhub.delivery.stories import Leg, Story
from notifyhub.providers.receipts import Report
from preferences.models import Recipient

HOLDS = (Reason.SEND_AT, Reason.QUIET_HOURS, Reason.DIGEST, Reason.PAUSED)
REACTIONS = {
    Report.OPENED: "Opened",
    Report.CLICKED: "Clicked",
    Report.COMPLAINED: "Reported as spam",
    Report.UNSUBSCRIBED: "Unsubscribed",
}
SAME_DAY = timedelta(hours=18)  # within this, a time of day needs no date


@dataclass(frozen=True, slots=True)
class Line:
    row: Delivery
    leg: Leg
    words: str
    notes: list[str]


def zone_of(person: Recipient | None) -> ZoneInfo:
    return ZoneInfo((person and person.timezone) or current_catalog().defaults.timezone)


def zone_name(zone: ZoneInfo) -> str:
    city = zone.key.rpartition("/")[2].replace("_", " ")
    return city if city == "UTC" else f"{city} time"


def lines_of(notification: Notification, now: datetime) -> list[Line]:
    """Load it through `tracing.with_events`."""
    zone = zone_of(notification.recipient)
    pairs = zip(notification.deliveries.all(), Story.of(notification).deliveries, strict=True)
    return [Line(row, leg, _words(leg, zone, now), _notes(leg, zone)) for row, leg in pairs]


def _words(leg: Leg, zone: ZoneInfo, now: datetime) -> str:
    moves = [step for step in leg.events if step.status == leg.status]
    if leg.status not in ARRIVED or not moves:
        return leg.words(lambda at: clock(at, zone, now))
    when = clock(moves[-1].at, zone, leg.events[0].at)
    if leg.status == Status.DELIVERED:
        return f"Arrived at {when}."
    return f"Sent at {when}. Nothing has confirmed that it arrived."


def _notes(leg: Leg, zone: ZoneInfo) -> list[str]:
    """What the status alone does not tell."""
    notes = []
    holds = {hold.cause: (step, hold) for step, hold in leg.steps if hold and hold.reason in HOLDS}
    for cause, (step, hold) in holds.items():
        if leg.hold and leg.hold.cause == cause:
            continue
        # A hold may be cut short, by a cancel or by the person.
        ends = [later.at for later in leg.events if later.at > step.at and later.status]
        until = hold.until and min(hold.until, leg.due_at or hold.until, *ends)
        when = f" until {clock(until, zone, step.at)}" if until else ""
        notes.append(f"It was held{when}: {cause}.")
    causes = [step for step in leg.events if (step.status, step.reason) == (leg.status, leg.reason)]
    if causes and leg.reason and leg.reason != Reason.QUIET_HOURS and not leg.paused_by:
        latest = causes[-1]
        if latest.detail or latest.kind != EventKind.DECISION:
            notes.append(latest.words)
    if leg.status not in OPEN:
        results = {step.result for step in leg.events}
        notes += [f"{words}." for report, words in REACTIONS.items() if report in results]
    return notes


def clock(moment: datetime, zone: ZoneInfo, seen_from: datetime) -> str:
    local = moment.astimezone(zone)
    day = "" if abs(moment - seen_from) < SAME_DAY else f" on {local.day} {local:%b %Y}"
    return f"{local:%H:%M} {zone_name(zone)}{day}"
