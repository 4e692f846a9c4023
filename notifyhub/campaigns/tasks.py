"""Celery's side of campaigns. Each task finds its work in PostgreSQL, and may run twice."""

from celery import shared_task

from notifyhub.campaigns import background, runs
from notifyhub.campaigns.pacing import pacer


@shared_task
def start(campaign_id: str) -> None:
    runs.start(campaign_id)


@shared_task
def pace() -> None:
    pacer.pace()


@shared_task
def advance() -> None:
    background.advance()
