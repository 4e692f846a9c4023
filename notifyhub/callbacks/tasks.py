from functools import partial

from celery import shared_task
from django.utils import timezone

from notifyhub.callbacks import dispatcher, maintenance
from notifyhub.core import time_slices, worker_state


@shared_task
def post_webhooks() -> None:
    dispatcher.dispatch(stopping=worker_state.is_stopping)


@shared_task
def tidy_outbox(seconds_left: float = maintenance.WORK_FOR) -> None:
    maintenance.reencrypt_secrets()
    time_slices.run_slice(tidy_outbox.name, partial(maintenance.tidy, timezone.now()), seconds_left)
