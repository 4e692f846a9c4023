"""What sequences do when a user is erased or a tenant is deleted."""

import time

from django.db import transaction

from notifyhub.sequences import sql, stopping
from notifyhub.sequences.models import RunStatus, SequenceRun

BATCH = 500
ERASURE = "the user's erasure"


def forget_user(recipient_id: int) -> None:
    """Delete their runs and empty their events. Keys' hashes stay, to refuse late repeats."""
    runs = SequenceRun.objects.filter(recipient=recipient_id)
    while ids := list(runs.values_list("id", flat=True)[:BATCH]):
        with transaction.atomic():
            batch = SequenceRun.objects.filter(id__in=ids)
            stopping.stop_on_request(batch.filter(status=RunStatus.WAITING), ERASURE)
            batch.delete()
    while sql.run("erase_events", recipient_id=recipient_id, limit=BATCH):
        pass


def forget_tenant(tenant_id: str, stop_at: float) -> bool:
    """Stop its live runs, until `time.monotonic` reaches `stop_at`. Returns whether all are."""
    live = SequenceRun.objects.filter(tenant=tenant_id, status=RunStatus.WAITING)
    while ids := list(live.values_list("id", flat=True)[:BATCH]):
        stopping.stop_on_request(live.filter(id__in=ids), "its tenant's deletion")
        if time.monotonic() >= stop_at:
            return not live.exists()
    return True
