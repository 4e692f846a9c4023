"""An export's folder: files that appear whole and once, and the position that it has reached.

A file is written under a hidden name, the position is moved past it, and only then is it renamed.
So after a crash the position says whether a hidden file counts, and a loader may remove files at
any time.
"""

import fcntl
import gzip
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

PLACE = ".position"
EVENTS = "events-*.jsonl.gz"
LEVEL = 4  # gzip level: within a tenth of the smallest size, in a third of the time


class BadFolder(Exception):
    pass


class Folder:
    """A locked export folder. Use `opened` to get one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.position = _read_place(path)
        for draft in path.glob(".*.part"):
            if draft == self._draft(_name(self.position)):
                self._publish(_name(self.position))
            else:
                draft.unlink()

    @property
    def is_new(self) -> bool:
        return not (self.path / PLACE).exists()

    def add_events(self, pieces: Iterable[tuple[int, list[str]]]) -> Path | None:
        """One file of these lines. Each piece comes with the position that it reaches."""
        reached, count = self.position, 0
        with self._writing("events") as raw, gzip.open(raw, "wb", LEVEL) as file:
            for position, lines in pieces:
                file.write("".join(f"{line}\n" for line in lines).encode())
                reached, count = position, count + len(lines)
        if count:
            self._rename(self._draft("events"), self._draft(_name(reached)))
        else:
            self._draft("events").unlink()
        with self._writing("place") as raw:
            raw.write(f"{reached}\n".encode())
        self._rename(self._draft("place"), self.path / PLACE)
        self.position = reached
        return self._publish(_name(reached)) if count else None

    def replace(self, name: str, records: Iterable[object]) -> None:
        with self._writing(name) as raw, gzip.open(raw, "wb", LEVEL) as file:
            file.writelines(f"{json.dumps(record, default=str)}\n".encode() for record in records)
        self._publish(name)

    def _draft(self, name: str) -> Path:
        return self.path / f".{name}.part"

    def _publish(self, name: str) -> Path:
        self._rename(self._draft(name), self.path / name)
        return self.path / name

    @contextmanager
    def _writing(self, name: str) -> Iterator[IO[bytes]]:
        with self._draft(name).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def _rename(self, old: Path, new: Path) -> None:
        old.replace(new)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            os.fsync(descriptor)  # or a power cut could keep a later step and lose this one
        finally:
            os.close(descriptor)


@contextmanager
def opened(path: Path) -> Iterator[Folder]:
    path.mkdir(parents=True, exist_ok=True)
    with (path / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BadFolder(f"Another export is writing to {path}.") from None
        yield Folder(path)


def files_after(path: Path, position: int) -> list[Path]:
    """The files with events past this position, oldest first."""
    return sorted(file for file in path.glob(EVENTS) if file.name > _name(position))


def _name(position: int) -> str:
    """The file name for a position. Positions are roughly microsecond times, so names sort."""
    seconds, rest = divmod(position, 1_000_000)
    return EVENTS.replace("*", f"{datetime.fromtimestamp(seconds, UTC):%Y%m%dT%H%M%S}.{rest:06}Z")


def _read_place(path: Path) -> int:
    place = path / PLACE
    if not place.exists():
        if any(path.glob(EVENTS)):
            raise BadFolder(f"{place} is missing. Put it back, or start again in an empty folder.")
        return 0
    text = place.read_bytes().strip()
    if not (text.isdigit() and len(text) <= 16):
        raise BadFolder(f"{place} is damaged. Put it back, or start again in an empty folder.")
    return int(text)
