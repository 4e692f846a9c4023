"""What became of each of a campaign's deliveries, as CSV."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from uuid import UUID

from notifyhub.campaigns.delivery_counts import REPORTS
from notifyhub.campaigns.models import Campaign
from notifyhub.core.spreadsheets import csv_lines
from notifyhub.database import replica
from notifyhub.delivery.intake.submissions import DEVICE_CHANNELS
from notifyhub.delivery.models import Delivery, Event, Notification, Run
from notifyhub.providers.outcomes import Result
from notifyhub.providers.receipts import Report
from preferences.tables import any_of

COLUMNS = (
    *("run", "user_id", "name", "channel", "address", "status", "reason", "attempts", "provider"),
    *("updated_at", *REPORTS, "delivery_id"),
)
PAGE = 1000


def results_csv(campaign: Campaign) -> Iterator[str]:
    return replica.streamed(_pieces(campaign))


def _pieces(campaign: Campaign) -> Iterator[str]:
    """A page at a time, so neither memory nor a transaction grows with the campaign."""
    runs = campaign.runs.only("occurrence").order_by("id")
    lines = csv_lines(chain([COLUMNS], *map(_rows, runs)))
    while piece := "".join(islice(lines, PAGE)):
        yield piece


def _rows(run: Run) -> Iterator[list[str]]:
    people = Notification.objects.filter(run=run).order_by("id")
    rows = people.values_list("id", "recipient__external_id", "recipient__name")
    page = list(rows[:PAGE])
    while page:
        yield from _page(run, {id: [user_id or "", name or ""] for id, user_id, name in page})
        page = list(rows.filter(id__gt=page[-1][0])[:PAGE])


def _page(run: Run, people: dict[UUID, list[str]]) -> Iterator[list[str]]:
    found = Delivery.objects.filter(notification__in=any_of(map(str, people), "uuid"))
    deliveries = list(found.order_by("notification_id", "id"))
    events = Event.objects.filter(delivery__in=any_of((str(d.id) for d in deliveries), "uuid"))
    results = defaultdict(set)
    for delivery_id, result in events.order_by().values_list("delivery", "result"):
        results[delivery_id].add(result)
    for delivery in deliveries:
        reports, address = results[delivery.id], delivery.address
        if delivery.channel in DEVICE_CHANNELS:
            address = address and f"…{address[-8:]}"  # enough to tell devices apart
        elif Result.DEAD_ADDRESS in reports:
            reports.add(Report.BOUNCED)
        yield [
            run.occurrence.isoformat(timespec="seconds"),
            *people[delivery.notification_id],
            *(delivery.channel, address, delivery.status, delivery.reason),
            *(str(delivery.attempts), delivery.provider),
            delivery.updated_at.isoformat(timespec="seconds"),
            *("yes" if report in reports else "" for report in REPORTS),
            str(delivery.id),
        ]
