"""One `consume` process: reading in this thread, and publishing results in another."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from django.db import connection

from notifyhub.kafka import results
from notifyhub.kafka.clients import Writer
from notifyhub.kafka.config import KafkaConfig
from notifyhub.kafka.consumer import consume
from notifyhub.producers.models import Producer


def run(
    config: KafkaConfig,
    topics: Collection[str],
    stopping: Event,
    heartbeat: Callable[[], object] = lambda: None,
) -> None:
    """Run until `stopping` is set, or either thread fails."""
    producers = {
        topic: Producer.objects.get_or_create(name=config.topics[topic].producer)[0]
        for topic in topics
    }
    # A file without `results_topic` leaves subscriptions alone, since another consumer's file may
    # ask for these producers' results.
    if "results_topic" in config.model_fields_set:
        results.subscribe(producers.values(), config.results_topic)
    if not config.results_topic:
        consume(config, producers, stopping, heartbeat)
        return
    with ThreadPoolExecutor(1) as thread:
        publishing = thread.submit(_publish, Writer(config), producers.values(), stopping)
        try:
            consume(config, producers, stopping, heartbeat)
        finally:
            stopping.set()
        publishing.result()


def _publish(writer: Writer, producers: Collection[Producer], stopping: Event) -> None:
    try:
        results.keep_publishing(writer, producers, stopping)
    finally:
        stopping.set()
        connection.close()
