"""librdkafka's consumer and producer, set up so that nothing is lost."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer

from notifyhub.kafka.config import KafkaConfig

WRITE_TIMEOUT = 15  # seconds

logger = logging.getLogger("notifyhub.kafka")
COMMON: dict[str, Any] = {"client.id": "notifyhub", "logger": logger}


@dataclass(frozen=True, slots=True)
class Record:
    topic: str
    key: bytes | None
    value: bytes | None
    headers: dict[str, Any] = field(default_factory=dict)


def open_consumer(config: KafkaConfig) -> Consumer:
    defaults = {
        "group.id": "notifyhub",
        "auto.offset.reset": "earliest",
        "topic.metadata.refresh.interval.ms": 30_000,  # how soon a topic made later is noticed
    }
    given = config.client | config.consumer
    # Only the partitions that move are paused, so a new consumer does not delay other topics. The
    # newer protocol always works that way, and refuses the option.
    if given.get("group.protocol", "classic").lower() == "classic":
        defaults["partition.assignment.strategy"] = "cooperative-sticky"
    return Consumer(COMMON | defaults | given | {"enable.auto.commit": False})


class Writer:
    def __init__(self, config: KafkaConfig) -> None:
        defaults = {
            "enable.idempotence": True,  # keeps a key's order through retries
            "partitioner": "murmur2_random",  # where Java clients put the same key
            "message.timeout.ms": WRITE_TIMEOUT * 1000,
        }
        self._producer = Producer(COMMON | defaults | config.client | {"acks": "all"})

    def write(self, records: Sequence[Record]) -> list[KafkaError | None]:
        """Waits for the brokers. For each record its error, or None if it was stored."""
        errors: dict[int, KafkaError | None] = {}
        for position, record in enumerate(records):

            def note(error: KafkaError | None, _message: object, position: int = position) -> None:
                errors[position] = error

            try:
                self._producer.produce(
                    record.topic, record.value, record.key, headers=record.headers, on_delivery=note
                )
            except KafkaException as refusal:
                if refusal.args[0].code() == KafkaError._FATAL:
                    raise
                note(refusal.args[0], None)
        self._producer.flush()
        return [errors[position] for position in range(len(records))]
