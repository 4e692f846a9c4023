"""Two threads in each web process check for alerts, so no worker, beat or Redis is needed.

One reads PostgreSQL. The other never does, so it can still alert when the first one hangs.
"""

import logging
import threading
import time
from collections.abc import Callable

from django.db import Error, connection
from django.utils import timezone

from notifyhub.monitoring import alerts
from notifyhub.monitoring.config import Config, read_config
from notifyhub.monitoring.database_alert import DatabaseAlert
from notifyhub.monitoring.destinations import destinations, providers_down
from notifyhub.monitoring.dispatching import Dispatcher
from notifyhub.monitoring.notices import StoredNotices
from notifyhub.monitoring.readiness import Fault, database_fault

EVERY = alerts.EVERY.total_seconds()
LONGEST_SILENCE = 30.0  # seconds; a frozen server neither answers nor closes its connections

logger = logging.getLogger(__name__)


class Watcher:
    def __init__(self) -> None:
        self._fault: Fault | None = None
        self._checked_at = time.monotonic()
        self._database_alert = DatabaseAlert()
        self._stored = Dispatcher(StoredNotices())
        self._unstored = Dispatcher(self._database_alert.notices)

    def look(self, config: Config, seconds: float | None = None) -> None:
        """Check PostgreSQL, then what it holds. Destinations are waited for up to `seconds`."""
        self._fault, self._checked_at = database_fault(), time.monotonic()
        if self._fault in (Fault.UNREACHABLE, Fault.READ_ONLY):
            return
        try:
            reachable = destinations(config, providers_down())
            alerts.look(config, reachable, timezone.now())
            self._stored.run(reachable, seconds)
        except Error as error:
            connection.close()
            if not self._fault:
                logger.warning("Looking for alerts failed: %s", type(error).__name__)

    def report_database(self, config: Config, seconds: float | None = None) -> None:
        silent = time.monotonic() - self._checked_at > LONGEST_SILENCE
        fault, reachable = Fault.UNREACHABLE if silent else self._fault, destinations(config)
        self._database_alert.update(fault, config, reachable, timezone.now())
        self._unstored.run(reachable, seconds)


def start_watching() -> None:
    config, watcher = read_config(), Watcher()
    for name, step in (("alerts", watcher.look), ("database-alert", watcher.report_database)):
        threading.Thread(target=_for_ever, args=[step, config], name=name, daemon=True).start()


def _for_ever(step: Callable[[Config, float], None], config: Config) -> None:
    while True:
        try:
            step(config, EVERY)
        except Exception:  # nothing restarts this thread, so it must survive any error
            logger.exception("Watching for alerts failed")
        time.sleep(EVERY)
