"""Skipping whole chunks, when none of their people is to be tried."""

from datetime import datetime

from notifyhub.delivery.chunks import extraction, planning, settling, tallies
from notifyhub.delivery.models import Chunk
from notifyhub.delivery.queue.change import Change
from notifyhub.delivery.statuses import Reason, Status


def skip(chunk: Chunk, reason: Reason, detail: str, now: datetime) -> int:
    """For a locked chunk that has not started. Returns how many deliveries this stopped."""
    deliveries = planning.unstarted(chunk, chunk.recipients, now)
    changes = [
        Change(each, Status.SKIPPED, *((reason, detail) if each.address else (Reason.NO_ADDRESS,)))
        for each in deliveries
    ]
    tallies.replace(chunk, chunk.size, ((each.channel, Status.QUEUED) for each in deliveries))
    if chunk.leased_until:
        extraction.free_caps(chunk)
    settling.settle(changes, now)
    chunk.delete()
    return sum(change.reason == reason for change in changes)
