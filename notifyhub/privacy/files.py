"""Uploaded files that wait to be imported. Importing one later would bring the person back."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from tempfile import TemporaryFile
from typing import IO
from zipfile import BadZipFile, ZipFile, is_zipfile

from notifyhub.imports.models import Piece, Status, Upload
from notifyhub.imports.table import LARGEST_CSV
from notifyhub.imports.uploads import stop_upload
from notifyhub.imports.workbook import MB
from preferences.identity import Identity

OVERLAP = 2048  # bytes; more than any address, so that none is cut in two
# Damaged, oddly compressed or encrypted: the import will refuse it.
UNREADABLE = (BadZipFile, EOFError, zlib.error, RuntimeError)
STOPPED = (
    "The file named a person who has been erased since, so it was deleted. "
    "Upload it again without them."
)


def erase_files(identity: Identity) -> None:
    for upload in files_naming(identity):
        stop_upload(upload.pk)
        Upload.objects.filter(pk=upload.pk, status=Status.STOPPED).update(error=STOPPED)


def files_naming(identity: Identity) -> list[Upload]:
    """Stored uploads that name the person. Running ones are skipped: they delete their file."""
    held = Upload.objects.filter(pk__in=Piece.objects.values("upload")).order_by("pk")
    return [upload for upload in held.exclude(status=Status.RUNNING) if _names(upload, identity)]


def _names(upload: Upload, identity: Identity) -> bool:
    """Search the file as plain text, since its rows may not be parseable yet."""
    clue = re.compile(identity.clue.lower())  # many times faster than ignoring case
    with TemporaryFile() as file:
        for piece_id in upload.pieces.order_by("id").values_list("id", flat=True):
            file.writelines(Piece.objects.filter(pk=piece_id).values_list("content", flat=True))
        texts = (text for text in _texts(file) if clue.search(text.lower()))
        lines = (line for text in texts for line in text.splitlines() if clue.search(line.lower()))
        return any(map(identity.is_in, lines))


def _texts(file: IO[bytes]) -> Iterator[str]:
    if not is_zipfile(file):
        file.seek(0)
        yield from _stretches(file)
        return
    with suppress(*UNREADABLE), ZipFile(file) as book:
        stretches = (text for name in book.namelist() for text in _stretches(book.open(name)))
        yield from islice(stretches, LARGEST_CSV // MB)


def _stretches(file: IO[bytes]) -> Iterator[str]:
    """Overlapping chunks of text. NULs are removed, so that addresses in UTF-16 match too."""
    tail = b""
    while content := file.read(MB):
        yield (tail + content).replace(b"\0", b"").decode(errors="replace")
        tail = content[-OVERLAP:]
