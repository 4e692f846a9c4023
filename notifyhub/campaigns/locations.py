"""Keeping each user's newest position of each kind."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import connection
from django.utils import timezone

from notifyhub.campaigns.models import Location, LocationKind
from notifyhub.campaigns.places.cells import cell_of
from notifyhub.campaigns.places.sphere import latitude, longitude
from notifyhub.core.durations import format_duration
from preferences.models import Recipient

# Room for a phone's clock. A later time would outrank every true report until it came.
CLOCK_SKEW = timedelta(minutes=5)

# Locking the users waits for an erasure in progress. Fixed orders keep batches from deadlocking.
RECORD = """
    WITH present AS (
        SELECT id FROM preferences_recipient
        WHERE id = ANY(%(ids)s::bigint[]) AND external_id IS NOT NULL
        ORDER BY id FOR KEY SHARE
    )
    INSERT INTO campaigns_location AS stored (recipient_id, kind, lat, lon, at, cell)
    SELECT * FROM unnest(
        %(ids)s::bigint[], %(kinds)s::text[], %(lats)s::float8[], %(lons)s::float8[],
        %(times)s::timestamptz[], %(cells)s::bigint[]
    ) AS report (id, kind, lat, lon, at, cell)
    WHERE id IN (SELECT id FROM present)
    ORDER BY id, kind
    ON CONFLICT (recipient_id, kind) DO UPDATE
    SET lat = excluded.lat, lon = excluded.lon, at = excluded.at, cell = excluded.cell
    WHERE stored.at <= excluded.at
"""


class InvalidLocation(ValueError):
    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(f"{field}: {error}" for field, error in errors.items()))
        self.errors = errors


def location_kind(value: object) -> LocationKind:
    if value not in LocationKind.values:
        raise ValueError(f"The kinds of position are {', '.join(LocationKind.values)}.")
    return LocationKind(str(value))


def report_time(at: datetime) -> datetime:
    if timezone.is_naive(at):
        raise ValueError("Write the time with its offset: 2027-03-01T09:00:00Z.")
    if at > timezone.now() + CLOCK_SKEW:
        raise ValueError(f"This time is more than {format_duration(CLOCK_SKEW)} in the future.")
    if at.year < 1970:
        raise ValueError("This time is before 1970.")
    return at.astimezone(UTC)


@dataclass(frozen=True)
class LocationReport:
    """Creating an invalid report raises InvalidLocation, with `errors` by field."""

    recipient_id: int
    lat: float
    lon: float
    at: datetime
    kind: str = LocationKind.LAST

    def __post_init__(self) -> None:
        errors = {}
        for field, clean in CLEANERS.items():
            try:
                object.__setattr__(self, field, clean(getattr(self, field)))
            except ValueError as error:
                errors[field] = str(error)
        if errors:
            raise InvalidLocation(errors)


CLEANERS: dict[str, Callable[[Any], object]] = {
    "lat": latitude,
    "lon": longitude,
    "at": report_time,
    "kind": location_kind,
}


def record_locations(reports: Iterable[LocationReport]) -> int:
    """Stores the reports in one statement, and returns how many positions were written.

    A report older than the stored one, or for an erased user, is passed over. Of two with the
    same time, the later to arrive is kept.
    """
    by_time = sorted(reports, key=lambda report: report.at)
    newest = {(report.recipient_id, report.kind): report for report in by_time}.values()
    columns: dict[str, Any] = {
        "ids": [report.recipient_id for report in newest],
        "kinds": [str(report.kind) for report in newest],
        "lats": [report.lat for report in newest],
        "lons": [report.lon for report in newest],
        "times": [report.at for report in newest],
        "cells": [cell_of(report.lat, report.lon) for report in newest],
    }
    with connection.cursor() as cursor:
        cursor.execute(RECORD, columns)
        return int(cursor.rowcount)


def locations_of(recipient: Recipient) -> list[dict[str, Any]]:
    """The user's positions, with the fields that they were reported with."""
    positions = Location.objects.filter(recipient=recipient).order_by("kind")
    return [dict(position) for position in positions.values("kind", "lat", "lon", "at")]
