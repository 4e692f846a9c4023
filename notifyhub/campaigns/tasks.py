"""Celery's side of campaigns. Each task finds its work in PostgreSQL, and may run twice."""

from celery import shared_task

from notifyhub.campaigns import background, list_deletion, runs
from notifyhub.campaigns.pacing import pacer
from notifyhub.core import time_slices


@shared_task
def start(campaign_id: str) -> None:
    runs.start(campaign_id)


@shared_task
def pace() -> None:
    pacer.pace()


@shared_task
def advance() -> None:
    background.advance()


@shared_task
def sweep_lists(seconds_left: float = list_deletion.WORK_FOR) -> None:
    time_slices.run_slice(sweep_lists.name, list_deletion.sweep, seconds_left)
