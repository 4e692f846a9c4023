"""When a run's waits end, on its person's clock."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from notifyhub.catalog.sequence_spec import SequenceStep, Wait
from notifyhub.sequences.models import SequenceRun
from preferences.clock import next_time

JUST_MISSED = timedelta(minutes=5)  # a time of day that is only so far past is not put off a day


def wait(
    run: SequenceRun, steps: Sequence[SequenceStep], since: datetime, zone: ZoneInfo, now: datetime
) -> None:
    """Move past the waits that are over, counting from `since`, and set when the run is due."""
    while run.step < len(steps) and (step := steps[run.step].wait):
        if (end := end_of(step, since, zone, now)) > now:
            run.waiting_since, run.wakes_at = since, end
            return
        run.step, since = run.step + 1, end
    run.waiting_since, run.wakes_at = None, now


def end_of(step: Wait, since: datetime, zone: ZoneInfo, now: datetime) -> datetime:
    if step.until is not None:
        return next_time(max(since, now - JUST_MISSED), zone, step.until)
    if step.days:  # adding to a local time keeps the clock's reading
        return (since.astimezone(zone) + timedelta(days=step.days)).astimezone(UTC)
    return since + step.exactly
