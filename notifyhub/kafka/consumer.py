"""The loop that reads events: store a batch, dead-letter what was refused, and only then commit."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from threading import Event

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition
from django.db import connection

from notifyhub.api.problems import Problem
from notifyhub.kafka import dead_letters
from notifyhub.kafka.clients import Record, Writer, open_consumer
from notifyhub.kafka.config import KafkaConfig, Topic
from notifyhub.kafka.events import Raw
from notifyhub.kafka.storing import DATABASE_AWAY, store
from notifyhub.producers.models import Producer

BATCH = 1000
POLL = 0.2
PAUSE = 1.0  # before trying again

logger = logging.getLogger(__name__)


class Interrupted(Exception):
    """Asked to stop with a batch unfinished. It is not committed, so it will be read again."""


def consume(
    config: KafkaConfig,
    producers: Mapping[str, Producer],
    stopping: Event,
    heartbeat: Callable[[], object],
) -> None:
    """`producers` maps each topic that is read to its producer."""
    writer = Writer(config)
    with closing(open_consumer(config)) as consumer, suppress(Interrupted):
        consumer.subscribe(list(producers))
        while not stopping.is_set():
            if messages := _next_batch(consumer):
                records = _store(messages, producers, config, stopping)
                while records and (records := dead_letters.publish(writer, records)):
                    _pause(stopping)
                _commit(consumer, messages)
            heartbeat()


def _next_batch(consumer: Consumer) -> list[Message]:
    """Whatever has arrived: an urgent event does not wait for a batch to fill."""
    first = consumer.poll(POLL)
    messages = []
    for message in () if first is None else (first, *consumer.consume(BATCH - 1, 0)):
        if (error := message.error()) is None:
            messages.append(message)
        elif error.fatal():
            raise KafkaException(error)
        else:
            logger.warning("Kafka says: %s", error.str())
    return messages


def _store(
    messages: Sequence[Message],
    producers: Mapping[str, Producer],
    config: KafkaConfig,
    stopping: Event,
) -> list[Record]:
    by_topic = defaultdict(list)
    for message in messages:
        by_topic[str(message.topic())].append(message)
    records = []
    for topic, own in by_topic.items():
        values = [
            Raw.of(m.value(), m.headers(), f"{topic} {m.partition()} {m.offset()}") for m in own
        ]
        problems = _store_with_retries(producers[topic], values, config.topics[topic], stopping)
        refused = [(m, problem) for m, problem in zip(own, problems, strict=True) if problem]
        records += [dead_letters.record_for(config.dead_letter_topic, *pair) for pair in refused]
        for code, count in Counter(problem.code for _, problem in refused).items():
            logger.warning("Refused %d from %s as %s", count, topic, code)
    return records


def _store_with_retries(
    producer: Producer, values: Sequence[Raw], topic: Topic, stopping: Event
) -> list[Problem | None]:
    while True:
        try:
            return store(producer, values, topic)
        except DATABASE_AWAY as error:
            logger.warning("PostgreSQL is not answering: %s", type(error).__name__)
            connection.close()
            _pause(stopping)


def _pause(stopping: Event) -> None:
    time.sleep(PAUSE)  # not `stopping.wait`, whose lock a signal handler in this thread needs
    if stopping.is_set():
        raise Interrupted


def _commit(consumer: Consumer, messages: Sequence[Message]) -> None:
    last = {(str(m.topic()), m.partition() or 0): m.offset() or 0 for m in messages}
    offsets = [TopicPartition(*place, offset + 1) for place, offset in last.items()]
    try:
        consumer.commit(offsets=offsets, asynchronous=False)
    except KafkaException as error:
        # This happens in a rebalance. The events are read again, and their idempotency keys prevent
        # duplicates.
        logger.warning("Offsets were not committed: %s", error.args[0].str())
