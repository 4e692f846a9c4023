from celery import shared_task
from django.utils import timezone

from notifyhub.core.idempotency.models import Record


@shared_task(name="notifyhub.idempotency.tasks.forget_requests")
def forget_requests() -> None:
    Record.objects.filter(expires_at__lte=timezone.now()).delete()
