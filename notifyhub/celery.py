import os

from celery import Celery, signals
from django.db import close_old_connections

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "notifyhub.settings")

app = Celery("notifyhub")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


@signals.worker_init.connect
def _heal_connections(**_: object) -> None:
    """Workers keep their database connection, so each task checks that it still works."""
    signals.task_prerun.connect(lambda **_: close_old_connections(), weak=False)
