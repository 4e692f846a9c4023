"""Why something waits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self, TypeVar

from django.db import models

K = TypeVar("K")


class Cause(models.TextChoices):
    # Deliveries that should have gone by now
    PROVIDER_DOWN = "provider_down", "A provider to come back"
    RETRY = "retry", "Another attempt, after a failure"
    RATE_LIMIT = "rate_limit", "A provider's rate limit"
    DESTINATION = "destination", "A user's destination that is busy or down"
    PAUSED = "paused", "An operator's pause"
    DUE = "due", "Their turn with a worker or a provider's rate"
    ORDERING = "ordering", "An older message that is on its way"
    UNKNOWN = "unknown", "Evidence of whether they were sent"
    # Deliveries that are waiting as planned
    CAMPAIGN = "campaign", "Their turn in a campaign"
    CAMPAIGN_PAUSED = "campaign_paused", "A paused campaign"
    SEQUENCE_PAUSED = "sequence_paused", "A paused sequence"
    SEND_AT = "send_at", "Their send time"
    QUIET_HOURS = "quiet_hours", "The end of quiet hours"
    USER_PAUSED = "user_paused", "The end of the user's own pause"
    DIGEST = "digest", "A digest to close"
    FALLBACK = "fallback", "An earlier step of their fallback chain"
    SENDING = "sending", "A provider's answer"
    RECEIPT = "receipt", "A receipt, after being sent"
    # Other work
    WEBHOOK = "webhook", "Webhooks to be posted"
    WEBHOOK_FAILING = "webhook_failing", "Webhooks whose endpoint fails"
    WEBHOOK_PAUSED = "webhook_paused", "Webhooks that are paused"
    KAFKA = "kafka", "Results to be written to Kafka"
    AUDIENCE = "audience", "Campaign audiences still being read"
    UPLOAD = "upload", "Uploads to be imported"
    REPLAY = "replay", "Replays of dead letters under way"
    ERASURE = "erasure", "Erasures to be swept"
    SEQUENCE = "sequence", "Runs of a sequence whose step is due"


LATE = (
    Cause.PROVIDER_DOWN,
    Cause.RETRY,
    Cause.RATE_LIMIT,
    Cause.DESTINATION,
    Cause.PAUSED,
    Cause.DUE,
    Cause.ORDERING,
    Cause.UNKNOWN,
)
PLANNED = (
    Cause.CAMPAIGN,
    Cause.CAMPAIGN_PAUSED,
    Cause.SEQUENCE_PAUSED,
    Cause.SEND_AT,
    Cause.QUIET_HOURS,
    Cause.USER_PAUSED,
    Cause.DIGEST,
    Cause.FALLBACK,
    Cause.SENDING,
    Cause.RECEIPT,
)
OF_OUTBOX = (Cause.WEBHOOK, Cause.WEBHOOK_FAILING, Cause.WEBHOOK_PAUSED, Cause.KAFKA)
OF_BACKGROUND = (Cause.AUDIENCE, Cause.UPLOAD, Cause.REPLAY, Cause.ERASURE, Cause.SEQUENCE)


@dataclass(frozen=True, slots=True)
class Wait:
    """Things on one queue that wait for the same cause."""

    queue: str
    cause: Cause
    subject: str  # a pause's key, a campaign's or sequence's name, or a webhook's producer
    count: int
    since: datetime  # of the one that has waited longest
    or_more: bool = False  # counting stopped at a limit
    stretch: str = ""  # the index range that they were counted in
    run: int | None = None  # the campaign's run that they belong to

    @property
    def figure(self) -> str:
        return f"{self.count:,}{'+' * self.or_more}"

    @property
    def about(self) -> str:
        return self.subject.replace(":", " ", 1) if self.cause == Cause.PAUSED else self.subject

    def __add__(self, other: Self) -> Self:
        count, since = self.count + other.count, min(self.since, other.since)
        return replace(self, count=count, since=since, or_more=self.or_more or other.or_more)


def totals(waits: Iterable[Wait], by: Callable[[Wait], K]) -> dict[K, Wait]:
    """Sum the waits that have the same key. Each sum keeps the labels of its first wait."""
    found: dict[K, Wait] = {}
    for wait in waits:
        key = by(wait)
        found[key] = found[key] + wait if key in found else wait
    return found
