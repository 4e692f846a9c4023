from functools import partial

from celery import shared_task
from django.utils import timezone

from notifyhub.core import time_slices
from notifyhub.privacy import erasure, retention, tenants


@shared_task
def sweep_erasures(seconds_left: float = 20) -> None:
    time_slices.run_slice(sweep_erasures.name, erasure.sweep, seconds_left)


@shared_task
def sweep_tenants(seconds_left: float = 20) -> None:
    time_slices.run_slice(sweep_tenants.name, tenants.sweep, seconds_left)


@shared_task
def apply_retention(seconds_left: float = retention.WORK_FOR) -> None:
    time_slices.run_slice(
        apply_retention.name, partial(retention.apply, timezone.now()), seconds_left
    )
