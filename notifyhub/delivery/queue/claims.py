"""What a sender claims next: a queue's rows, its broadcasts and its campaigns take turns."""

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
        self.chunk: Chunk | None = None  # that the last batch came from, perhaps as rows
        self.left_suspects = False  # the last look for rows left them out
        self._queue, self._named = queue, named
        self._suspects_turn = True
        self._broadcasts_due = False  # by the last look for rows
        self._has_campaign = self._has_broadcast = False
        self._sources = [self._rows, self._broadcast]  # the one that has waited longest first
        if queue not in queues.HIGH:
            self._sources.append(self._campaign)

    @property
    def has_chunks(self) -> bool:
        """Whether the last look for a chunk found one, and more is likely to follow."""
        return self._has_campaign or self._has_broadcast

    def next(self, capacity: Capacity, now: datetime) -> list[Delivery]:
        # Broadcasts come again at the end, since only the look for rows learns of them.
        for source in (*self._sources, self._broadcast):
            self.chunk = None
            if claimed := source(capacity, now):
                self._sources.remove(source)
                self._sources.append(source)
                return claimed
        return []

    def _rows(self, capacity: Capacity, now: datetime) -> list[Delivery]:
        suspects = self._suspects_turn
        claimed = leases.claim(
            self._queue, self._named, capacity.room, now, suspects=suspects, rooms=capacity.rooms
        )
        self._named, self.left_suspects = (), not suspects
        self._broadcasts_due = claimed.broadcasts_due
        self._has_broadcast &= claimed.broadcasts_due
        # Suspects take turns with batches, so that neither starves the other.
        self._suspects_turn = not (claimed and claimed[0].lane == Lane.SUSPECT)
        return claimed

    def _broadcast(self, capacity: Capacity, now: datetime) -> list[Delivery]:
        if not self._broadcasts_due:
            return []
        self._broadcasts_due = False
        claimed = self._from_chunk(capacity, now, paced=False)
        # A small broadcast is no backlog, and no reason to call another sender.
        self._has_broadcast = bool(self.chunk and (self.chunk.tier or not claimed))
        return claimed

    def _campaign(self, capacity: Capacity, now: datetime) -> list[Delivery]:
        claimed = self._from_chunk(capacity, now, paced=True)
        self._has_campaign = self.chunk is not None
        return claimed

    def _from_chunk(self, capacity: Capacity, now: datetime, *, paced: bool) -> list[Delivery]:
        chunk = chunk_leases.claim(self._queue, capacity.room, now, capacity.rooms, paced=paced)
        self.chunk = chunk
        if chunk is None:
            return []
        return chunk_leases.deliveries_of(chunk, now) or self._rows(capacity, now)
