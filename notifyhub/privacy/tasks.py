from celery import shared_task

from notifyhub.privacy import erasure


@shared_task
def sweep_erasures() -> None:
    erasure.sweep()
