"""The Kafka file: how to connect, and whose each topic is and what it carries."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from notifyhub.core.configfile import Document, load_yaml
from notifyhub.providers.config import substitute

# With any other value for these, an event could be lost.
RESERVED = (
    *("enable.auto.commit", "auto.commit.enable"),
    *("acks", "request.required.acks", "delivery.report.only.error", "transactional.id"),
)


def _matching(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"should be {expected}")
        return text

    return AfterValidator(check)


TopicName = Annotated[
    str, _matching(r"[A-Za-z0-9._-]{1,249}", "letters, digits, dots, hyphens and underscores")
]
ProducerName = Annotated[
    str, _matching(r"[A-Za-z0-9_-]{1,100}", "letters, digits, hyphens and underscores")
]


ActionName = Literal[
    "notification",
    "event",
    "broadcast",
    "add_members",
    "remove_member",
    "delete_list",
    "put_tenant",
    "delete_tenant",
]


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Topic(_Section):
    producer: ProducerName
    # Without it, each message is a notification whose unknown fields are data.
    carries: Annotated[list[ActionName], BeforeValidator(_listed)] = []
    fields: list[Literal["actor", "tenant"]] = []  # that such a notification does not take as data


class KafkaConfig(_Section):
    client: dict[str, str] = Field(repr=False)
    consumer: dict[str, str] = Field(default={}, repr=False)
    topics: dict[TopicName, Topic] = Field(min_length=1)
    dead_letter_topic: TopicName = "notifyhub.dead-letters"
    results_topic: TopicName | None = None


def load_config(path: Path | str) -> KafkaConfig:
    """A mistake raises ConfigError, which names its place."""
    document = load_yaml(path)
    config = document.validate(KafkaConfig, document.data or {})
    if not config.client.get("bootstrap.servers"):
        raise document.error(("client", "bootstrap.servers"), "is required")
    for name in ("dead_letter_topic", "results_topic"):
        if getattr(config, name) in config.topics:
            raise document.error((name,), "is also under `topics`, so it would feed on itself")
    for name, topic in config.topics.items():
        if topic.carries and topic.fields:
            raise document.error(
                ("topics", name, "fields"), "is only for a topic with no `carries`"
            )
    sections = {name: getattr(config, name) for name in ("client", "consumer")}
    resolved = {name: _resolve(document, name, options) for name, options in sections.items()}
    return config.model_copy(update=resolved)


def _resolve(document: Document, section: str, options: dict[str, str]) -> dict[str, str]:
    for key in options:
        if key in RESERVED:
            raise document.error((section, key), "is set by NotifyHub, so that nothing is lost")
    return {key: substitute(document, (section, key), value) for key, value in options.items()}
