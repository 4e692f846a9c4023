"""Taking a person out of unfinished imports, and of reports, which quote rows as they came."""

import re
from collections.abc import Iterator, Set
from dataclasses import replace

from django.db import transaction
from django.db.models import Q

from notifyhub.imports.matching import addresses_in
from notifyhub.imports.models import UNFINISHED, ReportedRow, Status, Upload
from notifyhub.imports.rows import Row
from preferences.addresses import text_hash
from preferences.identity import SHORTEST_NUMBER, Identity

ERASED = "This row was about a person who has been erased."


@transaction.atomic
def leave_out_of_imports(identity: Identity) -> None:
    """Make unfinished imports skip the person, so that no row recreates them.

    The lock waits for any batch that is being stored.
    """
    hashes = [text_hash(each).hex for each in (identity.user_id, *identity.addresses)]
    unfinished = Upload.objects.filter(status__in=(Status.DRAFT, *UNFINISHED))
    for upload in unfinished.select_for_update().order_by("pk"):
        upload.erased += hashes
        upload.save(update_fields=["erased"])


def is_left_out(row: Row, hashes: Set[str]) -> bool:
    names = (row.user_id, *addresses_in(row).values())
    return any(text_hash(name).hex in hashes for name in names if name)


def erase_from_imports(identity: Identity) -> None:
    for row in list(rows_naming(identity)):
        ReportedRow.objects.filter(pk=row.pk).update(cells=[], reason=ERASED)


def rows_naming(identity: Identity) -> Iterator[ReportedRow]:
    """Reported rows that name the person, including by an address shared with another user."""
    identity = replace(identity, addresses=[*identity.addresses, *identity.shared])
    suspect = Q(cells__iregex=identity.clue) | Q(reason__iregex=identity.clue)
    for upload in Upload.objects.order_by("pk"):
        for row in upload.reported_rows.filter(suspect).iterator():
            if identity.is_in(row.reason, loosely=True) or _is_about(row.cells, upload, identity):
                yield row


def _is_about(cells: list[str], upload: Upload, identity: Identity) -> bool:
    """An id such as 42 counts only in its own column."""
    ids = [
        cell for cell, column in zip(cells, upload.columns, strict=False) if column[1] == "user_id"
    ]
    return identity.user_id in ids or any(_names(cell, identity) for cell in cells)


def _names(cell: str, identity: Identity) -> bool:
    """Whether the cell names the person. A refused row's phone may lack its area code."""
    digits = re.sub(r"\D", "", cell).lstrip("0")
    shortened = len(digits) >= SHORTEST_NUMBER and any(
        a.endswith(digits) for a in identity.addresses
    )
    return shortened or identity.is_in(cell)
