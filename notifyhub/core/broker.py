"""Best-effort Redis with short timeouts. Nothing here is vital: PostgreSQL holds the state."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from typing import Any

from kombu import Connection, pools
from kombu.exceptions import KombuError
from redis import RedisError

from notifyhub.celery import app
from notifyhub.core import queues

TIMEOUT = 0.5
REST = 2.0  # seconds for which Redis is skipped after a failure
# Tasks find their own work, so more waiting copies of one would only hold up the others.
ENOUGH_SENDERS = 3
COPIES = """
    local copies = 0
    for _, message in ipairs(redis.call('LRANGE', KEYS[1], 0, 99)) do
        if string.find(message, ARGV[1], 1, true) then copies = copies + 1 end
    end
    return copies
"""

logger = logging.getLogger(__name__)
_skip_until = 0.0


class BrokerAway(Exception):
    pass


def try_publish(
    queue: str, task: str, *args: object, eta: datetime | None = None, **kwargs: object
) -> None:
    """Publish a task that looks for work in PostgreSQL. If this fails, the tick does it again."""
    with suppress(BrokerAway), _producer() as producer:
        if not _enough_are_waiting(producer.channel.client, queue, task):
            app.send_task(
                task, args, kwargs, queue=queue, producer=producer, retry=False,
                ignore_result=True, eta=eta,
            )  # fmt: skip


def _enough_are_waiting(redis: Any, queue: str, task: str) -> bool:
    if queue in queues.SENDING:
        return bool(redis.llen(queue) >= ENOUGH_SENDERS)
    return bool(redis.eval(COPIES, 1, queue, f'"{task}"'))


@contextmanager
def redis_client() -> Iterator[Any]:
    """The broker's own client, so that whatever Celery can connect to works here too."""
    with _producer() as producer:
        yield producer.channel.client


@contextmanager
def _producer() -> Iterator[Any]:
    global _skip_until
    if time.monotonic() < _skip_until:
        raise BrokerAway
    try:
        with pools.producers[_connection()].acquire(block=True, timeout=TIMEOUT) as producer:
            yield producer
    except (KombuError, RedisError, OSError) as error:
        _skip_until = time.monotonic() + REST
        logger.warning("Redis is not answering: %s", type(error).__name__)
        raise BrokerAway from error


@cache
def _connection() -> Connection:
    fail_fast = {"socket_timeout": TIMEOUT, "socket_connect_timeout": TIMEOUT, "max_retries": 0}
    options = app.conf.broker_transport_options | fail_fast
    return app.connection_for_write(connect_timeout=TIMEOUT, transport_options=options)
