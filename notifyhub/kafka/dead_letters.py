"""Refused events go unchanged to a dead-letter topic, to be fixed and published again."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from confluent_kafka import KafkaError, Message

from notifyhub.api.problems import Problem
from notifyhub.kafka.clients import Record, Writer

LONGEST_REASON = 2000
EXCERPT = 10_000  # bytes kept of an event that is too large for the dead-letter topic

logger = logging.getLogger(__name__)


def record_for(topic: str, message: Message, problem: Problem) -> Record:
    headers = {
        "notifyhub-code": problem.code,
        "notifyhub-reason": problem.detail[:LONGEST_REASON].encode(errors="replace"),
        "notifyhub-topic": message.topic(),
        "notifyhub-partition": str(message.partition()),
        "notifyhub-offset": str(message.offset()),
    }
    return Record(topic, message.key(), message.value(), headers)


def publish(writer: Writer, records: Sequence[Record]) -> list[Record]:
    """Returns the records that must be written again."""
    unwritten: list[Record] = []
    for record, error in zip(records, writer.write(records), strict=True):
        if error is None:
            continue
        if not unwritten:
            logger.warning("Could not write to %s: %s", record.topic, error.str())
        is_too_large = error.code() == KafkaError.MSG_SIZE_TOO_LARGE
        unwritten.append(_excerpt(record) if is_too_large else record)
    return unwritten


def _excerpt(record: Record) -> Record:
    return replace(
        record,
        key=record.key and record.key[:EXCERPT],
        value=record.value and record.value[:EXCERPT],
        headers=record.headers | {"notifyhub-truncated": "true"},
    )
