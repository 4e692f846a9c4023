"""Where a delivery stands, and why."""

from enum import StrEnum

from django.db import models


class Status(models.TextChoices):
    SCHEDULED = "scheduled"
    QUEUED = "queued"
    SENDING = "sending"
    UNKNOWN = "unknown"
    SENT = "sent"
    DELIVERED = "delivered"
    SKIPPED = "skipped"
    FAILED = "failed"
    DEAD = "dead"


WAITING = (Status.SCHEDULED, Status.QUEUED)
OPEN = (*WAITING, Status.SENDING, Status.UNKNOWN)
ARRIVED = (Status.SENT, Status.DELIVERED)
ENDED = (*ARRIVED, Status.SKIPPED, Status.FAILED)  # a dead letter may still be replayed


class Reason(models.TextChoices):
    # scheduled
    SEND_AT = "send_at", "waiting for its send time"
    QUIET_HOURS = "quiet_hours", "quiet hours"
    DIGEST = "digest", "collecting a digest"
    FALLBACK = "fallback", "waiting to see whether an earlier step is confirmed"
    ORDERING = "ordering", "waiting for an older message that is on its way"
    RETRY = "retry", "waiting to try again"
    RATE_LIMIT = "rate_limit", "the provider's rate limit"
    PROVIDER_DOWN = "provider_down", "no provider is available"
    DESTINATION = "destination", "its destination is busy or down"
    PAUSED = "paused", "paused"
    # skipped
    OPTED_OUT = "opted_out", "opted out"
    SUPPRESSED = "suppressed", "the address is suppressed"
    NO_ADDRESS = "no_address", "no address on this channel"
    UNVERIFIED = "unverified", "the email address is not verified"
    FREQUENCY_CAP = "frequency_cap", "over a frequency cap"
    COOLDOWN = "cooldown", "a repeat within the cooldown"
    SUPERSEDED = "superseded", "replaced by a newer message"
    NOT_NEEDED = "not_needed", "another step of the chain was enough"
    DIGESTED = "digested", "included in a digest"
    EXPIRED = "expired", "expired"
    CANCELLED = "cancelled", "cancelled"
    LEFT_LIST = "left_list", "no longer in the list"
    DISCARDED = "discarded", "discarded from the dead-letter queue"
    # failed
    INVALID_ADDRESS = "invalid_address", "the address does not exist"
    BOUNCED = "bounced", "bounced"
    REJECTED = "rejected", "rejected"
    # dead
    RETRIES_EXHAUSTED = "retries_exhausted", "every attempt failed"
    OUTCOME_UNKNOWN = "outcome_unknown", "it may or may not have been sent"
    RENDER_ERROR = "render_error", "the template failed"
    INTERNAL_ERROR = "internal_error", "an internal error"


class PausedBy(StrEnum):
    """Whose pause a `paused` delivery waits for. An operator's is named as in `type:promo`."""

    USER = "user"
    CAMPAIGN = "campaign"
    SEQUENCE = "sequence"
