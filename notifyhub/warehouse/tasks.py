from celery import shared_task

from notifyhub.warehouse import totals

WORK_FOR = 10.0  # seconds, after which other background work gets its turn


@shared_task
def count_days() -> None:
    totals.catch_up(WORK_FOR)
