"""A large broadcast's slow work, on the background queue: the rest of its list, and its cancel."""

from uuid import UUID

from django.db import transaction

from notifyhub.broadcasts import cancelling, expansion
from notifyhub.campaigns.background import work_in_stretches
from notifyhub.campaigns.expansion import STRETCH
from notifyhub.delivery.models import Broadcast
from notifyhub.delivery.operations import cancel_runs
from notifyhub.delivery.queue.wakeups import wake_broadcasts

AT_ONCE = 10  # broadcasts


def advance() -> None:
    if work_in_stretches(_advance_some):
        wake_broadcasts()


def expand_all() -> None:
    """At once, for a database that no worker is using."""
    unread = Broadcast.objects.filter(has_work=True, cursor__isnull=False)
    while id := unread.values_list("id", flat=True).first():
        _advance(id, STRETCH)


def _advance_some(size: int) -> bool:
    """Those that have reached the fewest people come first."""
    waiting = Broadcast.objects.filter(has_work=True).order_by("people", "id")
    done = [_advance(id, size) for id in waiting.values_list("id", flat=True)[:AT_ONCE]]
    return any(done)


@transaction.atomic
def _advance(id: UUID, size: int) -> bool:
    """Returns False if another process has it."""
    free = Broadcast.objects.select_for_update(skip_locked=True)
    if not (broadcast := free.filter(pk=id, has_work=True).first()):
        return False
    if broadcast.cancelled_by:
        broadcast.has_work = cancelling.sweep(broadcast)
    else:
        if broadcast.cursor is not None:
            expansion.write(broadcast, expansion.read(broadcast, size))
        is_skipping = cancel_runs.sweep(broadcast.run)
        broadcast.has_work = is_skipping or broadcast.cursor is not None
    broadcast.save()
    return True
