"""Celery's side of sequences. The task finds its work in PostgreSQL, and may run twice."""

from celery import shared_task

from notifyhub.sequences import advancing


@shared_task
def advance() -> None:
    advancing.advance()
