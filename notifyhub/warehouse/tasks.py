from celery import shared_task

from notifyhub.core import time_slices
from notifyhub.warehouse import totals


@shared_task
def count_days(seconds_left: float = 10) -> None:
    time_slices.run_slice(count_days.name, totals.catch_up, seconds_left)
