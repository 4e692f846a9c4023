"""A launched campaign's entry in django-celery-beat.

The entry only triggers a check. The campaign's `next_run_at` decides whether a run starts, so an
entry that fires twice, early or not at all does no harm.
"""

import json
from collections.abc import Collection
from datetime import datetime
from typing import Any

from django_celery_beat.models import ClockedSchedule, CrontabSchedule, PeriodicTask

from notifyhub.campaigns.models import Campaign
from notifyhub.campaigns.schedules import Cron, Schedule
from notifyhub.core import queues
from notifyhub.core.ids import new_id

START_TASK = "notifyhub.campaigns.tasks.start"


def enter(campaign: Campaign, schedule: Schedule, first: datetime) -> None:
    """Always create a new entry: beat overwrites an old one with its cached copy after it fires."""
    withdraw(campaign)
    when: dict[str, Any]
    if isinstance(schedule, Cron):
        when = {"crontab": _crontab(schedule, first)}
    else:
        when = {"clocked": ClockedSchedule.objects.create(clocked_time=first), "one_off": True}
    campaign.beat_entry = PeriodicTask.objects.create(
        name=f"campaign {campaign.pk} {new_id().hex[-8:]}",
        description=campaign.name,
        task=START_TASK,
        args=json.dumps([str(campaign.pk)]),
        queue=queues.CONTROL,
        **when,
    )


def withdraw(campaign: Campaign) -> None:
    """Disable the entry and keep its row, since beat may write its cached copy back."""
    if (entry := campaign.beat_entry) and entry.enabled:
        entry.enabled = False
        entry.save(update_fields=["enabled"])


def _crontab(schedule: Cron, start: datetime) -> CrontabSchedule:
    """Celery has no L or #, and wants both kinds of day to match where cron wants either.
    For those expressions the entry fires every day."""
    cron = schedule.times(start)
    weekdays = {day % 7 for day in cron.weekdays if isinstance(day, int)}
    plain = cron.day_and and min(cron.days) > 0 and all(isinstance(d, int) for d in cron.weekdays)
    return CrontabSchedule.objects.create(
        minute=_field(cron.minutes, 60),
        hour=_field(cron.hours, 24),
        day_of_month=_field(cron.days, 31) if plain else "*",
        month_of_year=_field(cron.months, 12),
        day_of_week=_field(weekdays, 7) if plain else "*",
        timezone=schedule.zone,
    )


def _field(values: Collection[int], possible: int) -> str:
    return "*" if len(values) == possible else ",".join(map(str, sorted(values)))
