from celery import shared_task
from django.utils import timezone

from notifyhub.inbox import presence, writing


@shared_task
def tidy_inboxes() -> None:
    writing.purge_expired(timezone.now())
    presence.forget_dead_gateways()
