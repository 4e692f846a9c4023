from functools import partial
from multiprocessing import RawValue

from celery import shared_task, signals
from django.utils import timezone

from notifyhub.callbacks import dispatcher, maintenance
from notifyhub.core import time_slices

# Shared with the pool's processes, which are forked after this import and get no signal.
_stopping = RawValue("b", 0)


@signals.worker_shutting_down.connect
def _stop_claiming(**_: object) -> None:
    _stopping.value = 1


@shared_task
def post_webhooks() -> None:
    dispatcher.dispatch(stopping=lambda: bool(_stopping.value))


@shared_task
def tidy_outbox(seconds_left: float = maintenance.WORK_FOR) -> None:
    maintenance.reseal_secrets()
    time_slices.take_turn(tidy_outbox.name, partial(maintenance.tidy, timezone.now()), seconds_left)
