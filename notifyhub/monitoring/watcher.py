"""The watch is kept by a thread in each web process: it needs no worker, beat or Redis."""

import logging
import threading
import time

from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from notifyhub.monitoring import alerts, notices
from notifyhub.monitoring.config import Config, read_config
from notifyhub.monitoring.destinations import destinations

logger = logging.getLogger(__name__)


def start_watching() -> None:
    threading.Thread(target=_for_ever, args=[read_config()], name="alerts", daemon=True).start()


def watch_once(config: Config) -> None:
    reachable = destinations(config)
    alerts.look(config, reachable, timezone.now())
    notices.send_due(reachable)


def _for_ever(config: Config) -> None:
    while True:
        try:
            watch_once(config)
        except (InterfaceError, OperationalError):
            connection.close()
        except Exception:  # nothing watches the watcher, so it must outlive any error
            logger.exception("Watching for alerts failed")
        time.sleep(alerts.EVERY.total_seconds())
