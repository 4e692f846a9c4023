"""Imports that run in a worker. Each batch commits with its progress, so another can resume."""

import logging
from collections.abc import Iterator
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from tempfile import TemporaryFile
from typing import IO

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from notifyhub.core import broker, queues
from notifyhub.imports import drafts
from notifyhub.imports.errors import BadEncoding, BadFile
from notifyhub.imports.headers import Record
from notifyhub.imports.models import UNFINISHED, Piece, ReportedRow, Status, Upload
from notifyhub.imports.report import Remark
from notifyhub.imports.storing import Options, store_batch
from notifyhub.imports.table import BATCH, Reading, Table, open_table
from notifyhub.imports.workbook import MB

LEASE = timedelta(minutes=1)
MOST_FRUITLESS_ATTEMPTS = 5
KEPT_FOR = timedelta(days=7)  # reports quote rows, also of people who never became users
DRAFTS_KEPT_FOR = timedelta(days=1)

logger = logging.getLogger(__name__)


class _LeaseLost(Exception):
    """The import was stopped, or another worker has taken it over."""


class _NeedsChecking(Exception):
    """The import went back to draft, because later rows have values to confirm."""


@transaction.atomic
def save_upload(upload: Upload, file: IO[bytes]) -> None:
    upload.save()
    file.seek(0)
    for content in iter(partial(file.read, MB), b""):
        Piece.objects.create(upload=upload, content=content)


def run_upload(upload_id: int) -> None:
    """Safe to call at any time: it does nothing while a worker holds any import's lease.

    An import occupies its process until it ends, so two at once would starve other background
    tasks.
    """
    if upload := _claim(upload_id):
        _run(upload)
        if waiting := unattended_uploads().order_by("pk").first():
            broker.try_publish(queues.BACKGROUND, "notifyhub.imports.tasks.run_upload", waiting.pk)


def _run(upload: Upload) -> None:
    if upload.fruitless_attempts > MOST_FRUITLESS_ATTEMPTS:
        error = "The import kept failing; the background worker's log says why."
        _end(_held(upload), Status.FAILED, error)
        return
    try:
        _import(upload)
    except BadEncoding as error:
        _held(upload).update(status=Status.DRAFT, error=str(error), samples=[], mapping={})
    except _NeedsChecking:
        logger.info("Import %s has values that nobody has seen yet", upload.pk)
    except BadFile as error:
        _end(_held(upload), Status.FAILED, str(error))
    except _LeaseLost:
        logger.info("Import %s was stopped or taken over", upload.pk)
    else:
        _end(_held(upload), Status.FINISHED)


def stop_upload(upload_id: int) -> None:
    open_ = Upload.objects.filter(status__in=(Status.DRAFT, *UNFINISHED))
    _end(open_.filter(pk=upload_id), Status.STOPPED)


def unattended_uploads() -> QuerySet[Upload]:
    return Upload.objects.filter(status__in=UNFINISHED, leased_until__lte=Now())


def delete_old_uploads() -> None:
    forgotten = Upload.objects.filter(status=Status.DRAFT, created_at__lt=Now() - DRAFTS_KEPT_FOR)
    _end(forgotten, Status.STOPPED, "Nobody checked its columns within a day.")
    for upload in Upload.objects.filter(created_at__lt=Now() - KEPT_FOR):
        upload.delete()


def refused_rows(upload: Upload) -> Iterator[Remark]:
    """The refused rows, read in pages so that a slow download holds no cursor open."""
    rows, last = upload.reported_rows.filter(refused=True).order_by("line"), 0
    while page := list(rows.filter(line__gt=last)[:BATCH]):
        yield from (Remark(row.line, row.reason, row.cells) for row in page)
        last = page[-1].line


@transaction.atomic
def _claim(upload_id: int) -> Upload | None:
    # Two claims lock the same rows, so the second sees the first's lease.
    list(unattended_uploads().select_for_update().order_by("pk").values_list("pk"))
    if Upload.objects.filter(status=Status.RUNNING, leased_until__gt=Now()).exists():
        return None
    claimed = (
        unattended_uploads()
        .filter(pk=upload_id)
        .update(
            status=Status.RUNNING,
            attempt=F("attempt") + 1,
            fruitless_attempts=F("fruitless_attempts") + 1,
            leased_until=Now() + LEASE,
        )
    )
    return Upload.objects.get(pk=upload_id) if claimed else None


def _import(upload: Upload) -> None:
    with TemporaryFile() as file:
        for piece_id in upload.pieces.order_by("id").values_list("id", flat=True):
            file.writelines(Piece.objects.filter(pk=piece_id).values_list("content", flat=True))
            _renew(upload)
        reading = Reading(encoding=upload.encoding, region=upload.region, mapping=upload.mapping)
        with open_table(file, partial(_renew, upload), reading) as table:
            if changes := drafts.recheck(upload, table.samples):
                _renew(upload, **changes)
                raise _NeedsChecking
            columns = [
                [c.header, c.target, f"{c.note} {c.question}".strip()] for c in table.columns
            ]
            _renew(upload, rows=table.size, columns=columns)
            for batch in table.batches(skip=upload.tally.rows):
                _store(upload, table, batch)


@transaction.atomic
def _store(upload: Upload, table: Table, batch: list[Record]) -> None:
    _renew(upload)  # locks the row, so that no other worker can store this batch too
    options = Options(
        actor=f"staff:{upload.author}",
        region=upload.region,
        list_name=upload.list_name,
        dry_run=upload.dry_run,
        readdresses=upload.readdresses,
        all_left=upload.all_left,
        erased=frozenset(_held(upload).values_list("erased", flat=True).get()),
    )
    tally, remarks = store_batch(table.columns, batch, options)
    ReportedRow.objects.bulk_create(ReportedRow(upload=upload, **asdict(r)) for r in remarks)
    upload.counts = asdict(upload.tally + tally)
    _renew(upload, counts=upload.counts, fruitless_attempts=0)


def _held(upload: Upload) -> QuerySet[Upload]:
    return Upload.objects.filter(pk=upload.pk, attempt=upload.attempt, status=Status.RUNNING)


def _renew(upload: Upload, **changes: object) -> None:
    if not _held(upload).update(leased_until=Now() + LEASE, **changes):
        raise _LeaseLost


@transaction.atomic
def _end(uploads: QuerySet[Upload], status: Status, error: str = "") -> None:
    for upload in uploads.select_for_update():
        upload.status, upload.error, upload.samples, upload.erased = status, error, [], []
        upload.save(update_fields=["status", "error", "samples", "erased"])
        upload.pieces.all().delete()
