"""Celery's side of broadcasts. The task finds its work in PostgreSQL, and may run twice."""

from celery import shared_task

from notifyhub.broadcasts import background


@shared_task
def advance() -> None:
    background.advance()
