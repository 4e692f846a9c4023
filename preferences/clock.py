"""Wall-clock times in a person's zone: quiet hours, and the next time their clock shows 09:00."""

from datetime import UTC, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones


def normalise_timezone(name: str) -> str:
    if zone := _zones().get(name.strip().lower()):
        return zone
    raise ValueError("Unknown time zone. Use an IANA name such as Europe/Madrid.")


def quiet_until(now: datetime, zone: ZoneInfo, start: time, end: time) -> datetime | None:
    """When the quiet hours around `now` end, or None outside them. Equal times mean none."""
    clock = now.astimezone(zone).time()
    quiet = start <= clock < end if start <= end else clock >= start or clock < end
    return next_time(now, zone, end) if quiet else None


def next_time(now: datetime, zone: ZoneInfo, at: time, weekday: int | None = None) -> datetime:
    """The first moment after `now` at which the clock reaches `at`, on any day or on `weekday`.

    Monday is 0. A time that a clock change skips is reached at the moment of the change.
    """
    local = now.astimezone(zone)
    day = local.date() if local.time() < at else local.date() + timedelta(days=1)
    if weekday is not None:
        day += timedelta(days=(weekday - day.weekday()) % 7)
    target = datetime.combine(day, at)
    # The two differ only when the time is skipped or occurs twice.
    readings = [target.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)]
    moment = min(readings)
    while moment <= now or moment.astimezone(zone).replace(tzinfo=None) < target:
        moment += timedelta(minutes=1)
    return moment


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}
