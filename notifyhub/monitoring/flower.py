"""Shows queue depths from PostgreSQL in Flower. Redis holds only the wake-up tasks."""

import asyncio
import logging
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone
from flower.api.tasks import GetQueueLengths
from flower.urls import handlers
from flower.views.broker import BrokerView
from tornado import web

from notifyhub.monitoring import waiting
from notifyhub.monitoring.waiting.summaries import Group, by_queue

PAGE = Path(__file__).with_name("flower.html")

logger = logging.getLogger(__name__)


class QueuesPage(BrokerView):  # type: ignore[misc]
    @web.authenticated
    async def get(self) -> None:
        now = timezone.now()
        groups = await asyncio.to_thread(_read, now)
        names = self.get_active_queue_names()
        try:
            tasks = {q["name"]: q["messages"] for q in await self.get_broker().queues(names)}
        except Exception as error:  # the depths matter most when Redis is down
            logger.warning("Redis is not answering: %s", type(error).__name__)
            tasks = {}
        home = f"{settings.PUBLIC_URL}/admin/"
        self.render(str(PAGE), names=names, groups=groups, tasks=tasks, now=now, home=home)


class QueueLengths(GetQueueLengths):  # type: ignore[misc]
    @web.authenticated
    async def get(self) -> None:
        groups = await asyncio.to_thread(_read, timezone.now())
        found: list[dict[str, Any]] = await self.get_broker().queues(self.get_active_queue_names())
        for queue in found:
            late = groups[queue["name"]].late if groups else None
            queue["waiting"] = (late.count if late else 0) if groups else None
        self.write({"active_queues": found})


def show_real_depths() -> None:
    """Flower has no hook for pages, but the first route that matches wins."""
    handlers[:0] = [("/broker", QueuesPage), ("/api/queues/length", QueueLengths)]


def _read(now: datetime) -> dict[str, Group] | None:
    try:
        return by_queue(waiting.read(now))
    except Error as error:
        logger.warning("PostgreSQL is not answering: %s", type(error).__name__)
        return None
    finally:
        connection.close()  # or each of Flower's threads would keep one
