from celery import shared_task
from django.utils import timezone

from notifyhub.privacy import erasure, retention


@shared_task
def sweep_erasures() -> None:
    erasure.sweep()


@shared_task
def apply_retention() -> None:
    retention.apply(timezone.now())
