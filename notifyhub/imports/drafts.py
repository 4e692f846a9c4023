"""Draft uploads, whose columns a staff member has yet to confirm."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from io import BytesIO
from typing import IO, Any

from django.db.models import QuerySet
from django.db.models.functions import Now

from notifyhub.imports.column_detection import read_columns
from notifyhub.imports.column_values import ColumnSample
from notifyhub.imports.columns import Column, Role
from notifyhub.imports.errors import BadColumns, BadFile
from notifyhub.imports.models import Status, Upload
from notifyhub.imports.table import START, sample_first_rows
from notifyhub.imports.workbook import MB


def samples_of(upload: Upload) -> list[ColumnSample]:
    return [ColumnSample(**column) for column in upload.samples]


def columns_of(upload: Upload) -> list[Column]:
    try:
        return read_columns(samples_of(upload), upload.region, upload.mapping)
    except BadColumns:  # a mapped category was removed from the catalog
        return read_columns(samples_of(upload), upload.region, {})


def sample_file(file: IO[bytes], encoding: str) -> list[dict[str, Any]]:
    """Sample the values in the file's first rows, in the form that `Upload.samples` stores."""
    return [asdict(seen) for seen in sample_first_rows(file, encoding)]


def update_options(upload: Upload, mapping: Mapping[str, str], **options: Any) -> None:
    """Save a draft's options and mapping, and sample the file again if its encoding changed."""
    samples, error = upload.samples, ""
    if not samples or options["encoding"] != upload.encoding:
        pieces = upload.pieces.order_by("id").values_list("content", flat=True)[: START // MB]
        try:
            samples = sample_file(BytesIO(b"".join(pieces)), options["encoding"])
        except BadFile as refusal:
            samples, error = [], str(refusal)
    mapping = mapping if len(samples) == len(upload.samples) else {}
    _unchanged(upload).update(samples=samples, error=error, mapping=mapping, **options)


def confirm(upload: Upload, columns: Sequence[Column], **options: Any) -> bool:
    """Queue the draft for a worker. Returns False if it was already confirmed or has changed."""
    mapping = {f"#{number}": column.target for number, column in enumerate(columns, 1)}
    changes = {"status": Status.WAITING, "error": "", "mapping": mapping, **options}
    return bool(_unchanged(upload).update(leased_until=Now(), **changes))


def recheck(upload: Upload, whole: Sequence[ColumnSample]) -> dict[str, Any] | None:
    """The updates that return the upload to draft, if the whole file shows new opt-out values."""
    if not upload.samples or upload.tally.rows:
        return None
    before, now = (read_columns(seen, upload.region, {}) for seen in (samples_of(upload), whole))
    news = {
        f"#{number}": new.header
        for number, (old, new) in enumerate(zip(before, now, strict=True), 1)
        if _concern(new) and _concern(new) != _concern(old)
    }
    if not news:
        return None
    return {
        "status": Status.DRAFT,
        "samples": [asdict(seen) for seen in whole],
        "mapping": {key: target for key, target in upload.mapping.items() if key not in news},
        "error": f"Later rows have new values in {', '.join(news.values())}. Check them too.",
        "fruitless_attempts": 0,
    }


def _concern(column: Column) -> str:
    return (column.target if column.role is Role.OPT_OUT else "") + column.question


def _unchanged(upload: Upload) -> QuerySet[Upload]:
    return Upload.objects.filter(
        pk=upload.pk, status=Status.DRAFT, attempt=upload.attempt, encoding=upload.encoding
    )
