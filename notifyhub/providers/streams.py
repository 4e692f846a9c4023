"""How many HTTP/2 requests may be under way, and which of them may open a connection.

Left alone, libcurl fills a new connection before it knows the server's limit, and opens another
for each request that finds no stream. Apple allows one stream until it has seen a valid token.
So only an *opener* may connect, and it has the new connection to itself until it is answered.
Any other request that finds no stream is turned back unsent.
"""

import math
import time
from collections.abc import Hashable

from notifyhub.providers.tcp import OpenSockets

# The seconds before the next opener, when calls are waiting for a stream:
AFTER_UNANSWERED = 1.0  # longer than a handshake and a reply, so that one connection is usual
AFTER_ANSWERED = 0.2
UNREACHABLE_AFTER = 3  # openers that failed in a row


class Streams:
    """The HTTP/2 streams of one provider. A connection is identified by its local port."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._room = 0  # the estimated streams on all connections, not counting openers
        self._next_opener_at = -math.inf
        self._openers: set[Hashable] = set()
        self._connecting: set[Hashable] = set()
        self._reserved: dict[int, Hashable] = {}  # new connections, each with its opener
        self.sockets = OpenSockets()
        self._failed_openers = 0
        self._multiplexed = True

    @property
    def is_unreachable(self) -> bool:
        """Whether the calls that wait would fail too, each in its turn."""
        return not self._room and self._failed_openers >= UNREACHABLE_AFTER

    def has_room(self, running: int) -> bool:
        return not self._multiplexed or running - len(self._openers) < self._room

    def opener_is_due(self, running: int) -> bool:
        return not running or time.monotonic() >= self._next_opener_at

    def add_opener(self, transfer: Hashable) -> None:
        self._openers.add(transfer)
        self._next_opener_at = time.monotonic() + AFTER_UNANSWERED

    def is_opener(self, transfer: Hashable) -> bool:
        return transfer in self._openers

    def may_connect(self, transfer: Hashable, descriptor: int) -> bool:
        if transfer not in self._openers:
            return not self._multiplexed
        self.sockets.add(descriptor)
        self._connecting.add(transfer)
        return True

    def retires_connection(self, transfer: Hashable, port: int) -> bool:
        """libcurl drops a connection that the server has closed only when a request fails on it.

        So an opener is made to fail on it, after writing has been shut down so that nothing is
        sent.
        """
        reuses = transfer in self._openers and transfer not in self._connecting
        if retires := reuses and self.sockets.has_hung_up(port):
            self.sockets.stop_sending(port)
        return retires

    def may_send(self, transfer: Hashable, port: int) -> bool:
        if transfer in self._connecting:
            self._connecting.remove(transfer)
            self.sockets.refresh()
            self._reserved[port] = transfer
            return True
        if transfer in self._openers:  # it found a free stream, so there may be more
            self._openers.remove(transfer)
            self._reserved.pop(port, None)
            self._try_all()
            return True
        if not self._multiplexed:
            return True
        return port not in self._reserved and not self.sockets.has_hung_up(port)

    def opener_answered(self, transfer: Hashable, *, multiplexed: bool) -> None:
        """A server or proxy that chose HTTP/1.1 needs a connection for each request."""
        self._multiplexed = multiplexed
        self._failed_openers = 0
        self._remove_opener(transfer)
        self._try_all()

    def opener_failed(self, transfer: Hashable) -> None:
        self._failed_openers += 1
        self._remove_opener(transfer)

    def note_full(self, running: int) -> None:
        """A request got no stream, so the limit is the number of requests that are running."""
        self._room = running - len(self._openers)

    def _remove_opener(self, transfer: Hashable) -> None:
        self._openers.remove(transfer)
        self._connecting.discard(transfer)
        self._reserved = {p: each for p, each in self._reserved.items() if each is not transfer}

    def _try_all(self) -> None:
        """libcurl does not tell the server's limit, so it is found by reaching it."""
        self._room = self._most
        self._next_opener_at = time.monotonic() + AFTER_ANSWERED
