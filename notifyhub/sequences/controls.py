"""What staff do to a sequence: save it, pause it, resume it and stop one of its runs."""

from typing import Any
from uuid import UUID

from django.db import transaction

from notifyhub.catalog import applying
from notifyhub.core.configfile import Document
from notifyhub.delivery.operations import pauses
from notifyhub.delivery.rules.sequences import LONGEST_HOLD
from notifyhub.sequences import stopping
from notifyhub.sequences.models import SequencePause, SequenceRun


def save(name: str, definition: dict[str, Any], *, author: str, dry_run: bool = False) -> None:
    """Add or change a sequence, as a catalog file would write it. Raises ConfigError."""
    document = Document(data={"sequences": {name: definition}})
    applying.edit(document, author=author, dry_run=dry_run)


def pause(name: str, actor: str) -> None:
    """Events still start and stop its runs, but none takes a step, and their messages wait."""
    SequencePause.objects.get_or_create(sequence=name, defaults={"paused_by": actor})


def resume(name: str) -> None:
    deleted, _ = SequencePause.objects.filter(sequence=name).delete()
    if deleted:
        transaction.on_commit(lambda: pauses.hurry(LONGEST_HOLD))


def stop(run_id: UUID, actor: str) -> SequenceRun:
    """End a run, and cancel its messages that have not left. Safe to repeat."""
    run = SequenceRun.objects.filter(pk=run_id)
    stopping.stop_on_request(run, actor)
    return run.get()
