"""Buffers for request and response bodies: in memory if small, or else in temporary files."""

import logging
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from threading import Lock

MB = 1024 * 1024
SMALL = 16 * 1024  # always kept in memory, so that a full disk stops no single call
HEAVY = 256 * 1024  # more than any single call needs, but for attachments
LARGE = MB  # never kept in memory
MOST_IN_MEMORY = 32 * MB
MOST_FOR_A_QUEUE = 640 * MB
MOST_IN_ALL = 2048 * MB

logger = logging.getLogger(__name__)


class SpoolFull(Exception):
    pass


class Spool:
    """Counts the bytes that all buffers hold. Threads may share it."""

    def __init__(self) -> None:
        self.total = 0
        self._by_queue: Counter[Hashable] = Counter()
        self._lock = Lock()

    def count(self, queue: Hashable, change: int) -> None:
        with self._lock:
            self.total += change
            self._by_queue[queue] += change
            if not self._by_queue[queue]:
                del self._by_queue[queue]

    def is_full(self, queue: Hashable) -> bool:
        return self.total > MOST_IN_ALL or self._by_queue[queue] > MOST_FOR_A_QUEUE


class Buffer:
    def __init__(self, spool: Spool, queue: Hashable) -> None:
        self.file = SpooledTemporaryFile()  # noqa: SIM115
        self.size = 0
        self._spool, self._queue = spool, queue

    @property
    def is_heavy(self) -> bool:
        return self.size > HEAVY

    @property
    def is_large(self) -> bool:
        return self.size > LARGE

    def append(self, data: bytes) -> None:
        self.size += len(data)
        self._spool.count(self._queue, len(data))
        if self.is_large and self._spool.is_full(self._queue):
            raise SpoolFull
        try:
            if self.is_large or (self.size > SMALL and self._spool.total > MOST_IN_MEMORY):
                self.file.rollover()
            self.file.write(data)
            self.file.flush()
        except OSError as error:  # the disk is full, or no file can be opened
            logger.warning("A body could not be written to a temporary file: %s", error.strerror)
            raise SpoolFull from error

    def close(self) -> None:
        self._spool.count(self._queue, -self.size)
        self.size = 0
        with suppress(OSError):  # closing retries a write that failed
            self.file.close()
