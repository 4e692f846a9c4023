"""Operations that libcurl lacks for its TCP sockets. libcurl still owns and closes them."""

from __future__ import annotations

import os
import select
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

UNACKNOWLEDGED_MS = 20_000
HUNG_UP = getattr(select, "POLLRDHUP", select.POLLHUP)


def notice_silent_loss(descriptor: int) -> None:
    """Set a TCP timeout, or Linux keeps a black-holed connection and its streams for 15 minutes."""
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        with _borrowed(descriptor) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNACKNOWLEDGED_MS)


class OpenSockets:
    """Finds a socket by its local port, which is all that libcurl reports for a request."""

    def __init__(self) -> None:
        self._inodes: dict[int, int] = {}  # by descriptor, which is reused once it is closed
        self._descriptors: dict[int, int] = {}  # by port
        self._polls: dict[int, select.poll] = {}

    def add(self, descriptor: int) -> None:
        self._inodes[descriptor] = os.fstat(descriptor).st_ino

    def refresh(self) -> None:
        """Call this after a socket connects, since only then does it have a port."""
        self._descriptors.clear()
        for descriptor in self._still_open():
            with suppress(OSError), _borrowed(descriptor) as connection:
                self._descriptors[connection.getsockname()[1]] = descriptor
        self._polls = {port: select.poll() for port in self._descriptors}
        for port, poll in self._polls.items():
            poll.register(self._descriptors[port], HUNG_UP)

    def has_hung_up(self, port: int) -> bool:
        """libcurl checks a kept HTTP/2 connection only once a second."""
        return port in self._polls and bool(self._polls[port].poll(0))

    def stop_sending(self, port: int) -> None:
        with suppress(OSError), _borrowed(self._descriptors[port]) as connection:
            connection.shutdown(socket.SHUT_WR)

    @contextmanager
    def corked(self) -> Iterator[None]:
        """Send only full packets until the end. libcurl writes each request on its own."""
        with ExitStack() as stack:
            for descriptor in self._still_open() if hasattr(socket, "TCP_CORK") else ():
                with suppress(OSError):
                    connection = stack.enter_context(_borrowed(descriptor))
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, True)
                    stack.callback(
                        connection.setsockopt, socket.IPPROTO_TCP, socket.TCP_CORK, False
                    )
            yield

    def _still_open(self) -> list[int]:
        self._inodes = {fd: inode for fd, inode in self._inodes.items() if _inode(fd) == inode}
        return list(self._inodes)


def _inode(descriptor: int) -> int | None:
    try:
        return os.fstat(descriptor).st_ino
    except OSError:
        return None


def _borrowed(descriptor: int) -> socket.socket:
    return socket.socket(fileno=os.dup(descriptor))
