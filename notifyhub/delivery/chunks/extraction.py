"""Giving people in chunks their rows, so that whatever works on rows can work on them."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.db import transaction

from notifyhub.delivery import sql
from notifyhub.delivery.chunks import finding, ids, planning, settling, tallies
from notifyhub.delivery.models import CapUse, Chunk, ChunkState
from notifyhub.delivery.queue import fallback_chains
from notifyhub.delivery.queue.change import Change
from notifyhub.delivery.queue.transitions import write
from notifyhub.delivery.queue.wakeups import wake_for
from notifyhub.delivery.statuses import Reason, Status

RECOVERY_BATCH = 4  # chunks


def extract(places: Collection[finding.Place], now: datetime) -> None:
    """In the caller's transaction. A worker may move a person meanwhile, so this looks again."""
    done: set[int] = set()
    while found := {id: who for id, who in finding.holding(places).items() if id not in done}:
        for chunk in _locked(found):
            _extract(chunk, found[chunk.pk] & {*chunk.recipients}, now)
        done |= found.keys()


@transaction.atomic
def extract_all(chunk_ids: Collection[int], now: datetime) -> None:
    for chunk in _locked(chunk_ids):
        _extract(chunk, chunk.recipients, now)


@sql.by_index()
def recover(now: datetime) -> None:
    """Turn chunks whose worker is lost into rows with expired leases, which are recovered next."""
    expired = Chunk.objects.filter(leased_until__lte=now).order_by("leased_until")
    for chunk in expired.select_for_update(skip_locked=True)[:RECOVERY_BATCH]:
        if chunk.started_at:
            settling.store(planning.in_flight(chunk, chunk.recipients))
        else:
            free_caps(chunk)
            _store_unstarted(chunk, chunk.recipients, now)
        chunk.delete()


def revoke_lease(chunk_id: int) -> None:
    """Make a locked chunk that has not started claimable again."""
    for chunk in Chunk.objects.filter(pk=chunk_id, state=ChunkState.LEASED):
        _end_lease(chunk)
        chunk.save(update_fields=["state", "leased_until"])


def mark_recorded(chunk_id: int, serials: Sequence[int]) -> None:
    """A locked chunk no longer stands for these deliveries. It is deleted with its last."""
    if serials:
        sql.run_prepared("record_chunk", id=chunk_id, serials=sql.array(serials))


def free_caps(chunk: Chunk) -> None:
    """Undo what the rules reserved for a leased chunk that will not start."""
    theirs = [ids.notification_id(chunk.run.first_id, person) for person in chunk.recipients]
    uses = CapUse.objects.filter(recipient__in=chunk.recipients, channel=chunk.channel)
    uses.filter(notification__in=theirs).delete()


def _end_lease(chunk: Chunk) -> None:
    free_caps(chunk)
    chunk.state, chunk.leased_until = ChunkState.RELEASED, None


def _locked(chunk_ids: Collection[int]) -> list[Chunk]:
    return list(Chunk.objects.filter(id__in=chunk_ids).select_for_update().order_by("id"))


def _extract(chunk: Chunk, people: Collection[int], now: datetime) -> None:
    if not people:
        return
    if chunk.started_at:  # the rows carry the lease on, so the worker records its outcomes there
        deliveries = planning.in_flight(chunk, people)
        settling.store(deliveries)
        mark_recorded(chunk.pk, [ids.serial_of(delivery.id) for delivery in deliveries])
        return
    if chunk.state == ChunkState.LEASED:  # its worker may have read other devices than we will
        _end_lease(chunk)
    _store_unstarted(chunk, people, now)
    chunk.recipients = sorted({*chunk.recipients} - {*people})
    chunk.size = len(chunk.recipients)
    if chunk.size:
        chunk.save()
    else:
        chunk.delete()


def _store_unstarted(chunk: Chunk, people: Collection[int], now: datetime) -> None:
    deliveries = planning.unstarted(chunk, people, now)
    if chunk.state == ChunkState.RELEASED:
        for delivery in deliveries:  # so that they are claimed after what is already due
            delivery.due_at = max(delivery.due_at, now)
    settling.store(deliveries)
    counted = ((d.channel, d.status.replace(Status.SENDING, Status.QUEUED)) for d in deliveries)
    tallies.replace(chunk, len(people), counted)
    changes = [Change(d, Status.SKIPPED, Reason.NO_ADDRESS) for d in deliveries if not d.address]
    changes += (
        Change(step, step.status, step.reason, fallback_chains.terms(step), step.due_at)
        for step in deliveries
        if step.reason == Reason.FALLBACK
    )
    write(changes, now)
    wake_for([each for each in deliveries if each.address and each.queue != chunk.queue])
