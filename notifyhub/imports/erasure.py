"""Taking a person out of imports' reports, which quote rows as they came."""

import re
from collections.abc import Iterator
from dataclasses import replace

from django.db.models import Q

from notifyhub.imports.models import ReportedRow, Upload
from preferences.identity import SHORTEST_NUMBER, Identity

ERASED = "This row was about a person who has been erased."


def erase_from_imports(identity: Identity) -> None:
    for row in list(rows_naming(identity)):
        ReportedRow.objects.filter(pk=row.pk).update(cells=[], reason=ERASED)


def rows_naming(identity: Identity) -> Iterator[ReportedRow]:
    """A row at an address that they share may be about either person, so it counts too."""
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
    """A number may lack its area code, since the row may have been refused for just that."""
    digits = re.sub(r"\D", "", cell).lstrip("0")
    shortened = len(digits) >= SHORTEST_NUMBER and any(
        a.endswith(digits) for a in identity.addresses
    )
    return shortened or identity.is_in(cell)
