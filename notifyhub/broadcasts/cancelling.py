"""Cancelling a broadcast. A rule stops its messages at once, and they are then marked so."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from notifyhub.broadcasts import sql
from notifyhub.delivery.chunks import extraction, ids
from notifyhub.delivery.log.retrieval import retrieve
from notifyhub.delivery.models import Broadcast, Chunk, Delivery, Run, RunState
from notifyhub.delivery.operations import cancel as deliveries
from notifyhub.delivery.operations import cancel_runs
from notifyhub.delivery.queue.wakeups import wake_broadcasts


def cancel(id: UUID, actor: str) -> Broadcast:
    """Safe to repeat. A small broadcast is dealt with here, and a large one in the background."""
    with transaction.atomic():
        broadcast = Broadcast.objects.select_for_update().get(pk=id)
        if not broadcast.cancelled_by:
            broadcast.cancelled_by, broadcast.cursor, broadcast.has_work = actor, None, True
            broadcast.save()
            Run.objects.filter(broadcast=broadcast).update(state=RunState.CANCELLED)
    with transaction.atomic():
        broadcast = Broadcast.objects.select_for_update().get(pk=id)
        broadcast.has_work = broadcast.has_work and sweep(broadcast)
        broadcast.save()
        if broadcast.has_work:
            wake_broadcasts()
    return broadcast


def sweep(broadcast: Broadcast) -> bool:
    """One batch of a locked broadcast, which the caller saves. Returns whether more may be left."""
    run, actor, now = broadcast.run, broadcast.cancelled_by, timezone.now()
    chunks = Chunk.objects.filter(run=run)
    cancel_runs.skip_some(chunks, actor)
    if chunks.filter(started_at=None).exists():
        return True
    extraction.extract_all(list(chunks.values_list("id", flat=True)), now)  # those in flight
    after, last = broadcast.cancelled_to or run.first_id, ids.last_id(run.first_id)
    page = [id for (id,) in sql.run("cancellable", after=after, last=last, most=deliveries.CHUNK)]
    if page:
        retrieve({ids.notification_of(id) for id in page})
        deliveries.cancel(Delivery.objects.filter(id__in=page), actor)
        broadcast.cancelled_to = page[-1]
    return len(page) == deliveries.CHUNK
