"""A broadcast's status and counts. They are worked out when asked for, so nothing tends them."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import models
from django.utils import timezone

from notifyhub.campaigns import counts
from notifyhub.campaigns.delivery_counts import Counts
from notifyhub.delivery.models import Broadcast
from notifyhub.delivery.statuses import OPEN


class BroadcastStatus(models.TextChoices):
    SCHEDULED = "scheduled"
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"


@dataclass(frozen=True, slots=True)
class Progress:
    broadcast: Broadcast
    counts: Counts

    @property
    def status(self) -> BroadcastStatus:
        broadcast, statuses = self.broadcast, self.counts.statuses
        if broadcast.cancelled_by:
            return BroadcastStatus.CANCELLED
        if broadcast.cursor is None and not any(statuses[status] for status in OPEN):
            return BroadcastStatus.FINISHED
        is_later = broadcast.run.occurrence > timezone.now()
        return BroadcastStatus.SCHEDULED if is_later else BroadcastStatus.RUNNING


def progress_of(broadcasts: Sequence[Broadcast]) -> list[Progress]:
    """One query for any number, if their runs have been loaded."""
    found = counts.of_runs([broadcast.run.pk for broadcast in broadcasts])
    return [Progress(broadcast, found[broadcast.run.pk]) for broadcast in broadcasts]
