from celery import shared_task
from django.utils import timezone

from notifyhub.monitoring import aggregation
from notifyhub.monitoring.models import Heartbeat


@shared_task
def heartbeat() -> None:
    """Routed like the tick, so it stops when beat, Redis or the control worker does."""
    Heartbeat.objects.update_or_create(id=1, defaults={"at": timezone.now()})


@shared_task
def sum_up() -> None:
    aggregation.sum_up(timezone.now())
