"""What a sender claims next: a queue's rows and its campaigns' chunks take turns."""

from collections.abc import Sequence
from datetime import datetime

from notifyhub.core import queues
from notifyhub.delivery.chunks import leases as chunk_leases
from notifyhub.delivery.models import Chunk, Delivery, Lane
from notifyhub.delivery.queue import leases
from notifyhub.providers.capacity import Capacity


class Claims:
    """Each sender has its own."""

    def __init__(self, queue: str, named: Sequence[str] = ()) -> None:
        self.has_chunks = False  # the last look for one found one
        self.chunk: Chunk | None = None  # that the last batch came from, perhaps as rows
        self.left_suspects = False  # the last look for rows left them out
        self._queue, self._named = queue, named
        self._is_bulk = queue not in queues.HIGH
        self._suspects_turn, self._chunks_turn = True, False

    def next(self, capacity: Capacity, now: datetime) -> list[Delivery]:
        sources = [self._rows, self._chunk] if self._is_bulk else [self._rows]
        for source in reversed(sources) if self._chunks_turn else sources:
            self.chunk = None
            if claimed := source(capacity, now):
                self._chunks_turn = source == self._rows
                return claimed
        return []

    def _rows(self, capacity: Capacity, now: datetime) -> list[Delivery]:
        suspects = self._suspects_turn
        claimed = leases.claim(
            self._queue, self._named, capacity.room, now, suspects=suspects, rooms=capacity.rooms
        )
        self._named, self.left_suspects = (), not suspects
        # Suspects take turns with batches, so that neither starves the other.
        self._suspects_turn = not (claimed and claimed[0].lane == Lane.SUSPECT)
        return claimed

    def _chunk(self, capacity: Capacity, now: datetime) -> list[Delivery]:
        self.chunk = chunk = chunk_leases.claim(self._queue, capacity.room, now, capacity.rooms)
        self.has_chunks = chunk is not None
        if chunk is None:
            return []
        return chunk_leases.deliveries_of(chunk, now) or self._rows(capacity, now)
