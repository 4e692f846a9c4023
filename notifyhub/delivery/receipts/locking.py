"""Locking the deliveries that some receipts are about, in the queue or in the log."""

from collections.abc import Collection, Set
from uuid import UUID

from notifyhub.database import instances
from notifyhub.delivery.log import confirmations
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.queue.reopening import reopen_deliveries
from notifyhub.delivery.queue.transitions import locked

ById = dict[UUID, Delivery]


def lock(ids: Set[UUID], failing: Set[UUID | None]) -> tuple[ById, ById]:
    """Returns those that are now in the queue, and those that may stay in the log.

    A failure may lead to another attempt, so those in `failing` always come to the queue.
    """
    present = set(Delivery.objects.filter(id__in=ids).values_list("id", flat=True))
    staying = confirmations.lock({id for id in ids - present if id not in failing})
    if absent := ids - present - staying:
        reopen_deliveries(absent)
    queued = _in_queue(ids)  # reopening may have brought one of the others along
    if just_archived := present - queued.keys():
        reopen_deliveries(just_archived)
        queued = _in_queue(ids)
    return queued, _in_log(staying - queued.keys())


def _in_queue(ids: Collection[UUID]) -> ById:
    found = Delivery.objects.filter(id__in=ids).select_related("notification")
    return {delivery.id: delivery for delivery in locked(found)}


def _in_log(ids: Collection[UUID]) -> ById:
    found = Delivery.history.among("id", ids).defer("content") if ids else ()
    blank = Notification()  # a receipt reads only its secrets, and the log holds none
    for delivery in found:
        instances.attach(delivery, "notification", blank)
    return {delivery.id: delivery for delivery in found}
