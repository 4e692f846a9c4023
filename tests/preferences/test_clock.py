import random
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

from preferences.clock import next_time, quiet_until

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
NEW_YEAR = datetime(2027, 1, 1, tzinfo=UTC)


def clock_changes(zone):
    days = [NEW_YEAR + DAY * n for n in range(365)]
    return [
        d for d in days if d.astimezone(zone).utcoffset() != (d + DAY).astimezone(zone).utcoffset()
    ]


def watch_the_clock(now, zone, end):
    """Brute force: minute by minute, until the clock shows `end` or jumps forward over it."""
    shown = now.astimezone(zone).replace(tzinfo=None)
    target = datetime.combine(shown.date(), end)
    target += DAY * (target <= shown)
    while now.astimezone(zone).replace(tzinfo=None) < target:
        now += MINUTE
    return now


def test_quiet_hours_agree_with_watching_the_clock_in_every_zone():
    rng = random.Random(7)
    held = 0
    for name in sorted(available_timezones()):
        zone = ZoneInfo(name)
        for day in [*clock_changes(zone) * 4, NEW_YEAR + DAY * rng.randrange(365)]:
            now = day + MINUTE * rng.randrange(-300, 1440)
            start = time(rng.randrange(24), rng.choice([0, 30]))
            end = time(rng.choice([0, 1, 2, 3, rng.randrange(24)]), rng.choice([0, 15, 30]))
            first, last, clock = (
                t.hour * 60 + t.minute for t in (start, end, now.astimezone(zone))
            )
            quiet = (clock - first) % 1440 < (last - first) % 1440

            until = quiet_until(now, zone, start, end)

            assert until == (watch_the_clock(now, zone, end) if quiet else None), (name, now, end)
            held += quiet
    assert held > 500


def test_a_time_that_occurs_twice_is_reached_at_the_next_of_the_two():
    zone = ZoneInfo("America/New_York")
    for now, reached in [("05:10", "05:30"), ("06:10", "06:30")]:
        at = datetime.fromisoformat(f"2027-11-07T{now}Z")
        assert next_time(at, zone, time(1, 30)) == datetime.fromisoformat(f"2027-11-07T{reached}Z")
