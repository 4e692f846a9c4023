"""Redis, and the workers that listen to it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from django.conf import settings
from kombu import Connection
from kombu.exceptions import KombuError
from redis import RedisError

from notifyhub.celery import app
from notifyhub.cli.doctor.findings import Finding, failed, first_line, ok
from notifyhub.cli.doctor.providers import usable_providers
from notifyhub.core import queues

TIMEOUT = 3.0  # seconds
# The number of workers is unknown, so wait briefly, then longer if a queue has not answered.
WAITS = (1.0, 3.0)


def check_workers() -> Iterator[Finding]:
    if not settings.REDIS_URL:
        yield failed("redis", "REDIS_URL is not set.", "Set it, as in redis://HOST:6379/0.")
        return
    fail_fast = {"socket_timeout": TIMEOUT, "socket_connect_timeout": TIMEOUT, "max_retries": 0}
    options = app.conf.broker_transport_options | fail_fast
    try:
        with app.connection_for_write(transport_options=options) as connection:
            yield from _redis_and_workers(connection)
    except (KombuError, RedisError, OSError) as error:
        fix = "Check REDIS_URL, and that Redis runs and lets this host in."
        yield failed("redis", first_line(error), fix)


def _redis_and_workers(connection: Connection) -> Iterator[Finding]:
    info = connection.default_channel.client.info()  # type: ignore[attr-defined]
    if info.get("cluster_enabled"):
        yield failed("redis", "Celery cannot use Redis Cluster.", "Use one Redis, or Sentinel.")
    elif info.get("role") == "slave":
        yield failed("redis", "It is a replica.", "Point REDIS_URL at the master, or use Sentinel.")
    else:
        yield ok("redis", f"Redis {info.get('redis_version', '')} answers.")
        needed = queues.needing_workers({provider.channel for provider in usable_providers()})
        listeners = _listeners(connection, needed)
        for queue in needed:
            if count := listeners[queue]:
                yield ok(f"queue {queue}", f"Workers: {count}.")
            else:
                fix = f"Run `notifyhub worker {queue}`, with the same REDIS_URL."
                yield failed(f"queue {queue}", "No worker answers.", fix)


def _listeners(connection: Connection, needed: Sequence[str]) -> Counter[str]:
    for wait in WAITS:
        replies = app.control.inspect(timeout=wait, connection=connection).active_queues() or {}
        found = Counter(queue["name"] for listened in replies.values() for queue in listened)
        if found.keys() >= set(needed):
            break
    return found
