"""Driving libcurl's sockets with `poll`, since `select` cannot see descriptors past 1,023."""

import select
from collections.abc import Iterable

import pycurl

EVENTS = {
    pycurl.POLL_IN: select.POLLIN,
    pycurl.POLL_OUT: select.POLLOUT,
    pycurl.POLL_INOUT: select.POLLIN | select.POLLOUT,
}


class Sockets:
    """The sockets of one libcurl multi handle."""

    def __init__(self, multi: pycurl.CurlMulti) -> None:
        self._multi = multi
        self.awaited: dict[int, int] = {}  # events, by descriptor
        multi.setopt(pycurl.M_SOCKETFUNCTION, self._note)

    def perform(self) -> None:
        """Do what can be done without waiting."""
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        for descriptor in ready([self], 0):
            self._multi.socket_action(descriptor, 0)

    def _note(self, what: int, descriptor: int, *_: object) -> None:
        if what in EVENTS:
            self.awaited[descriptor] = EVENTS[what]
        else:
            self.awaited.pop(descriptor, None)


def ready(watched: Iterable[Sockets], timeout: float) -> list[int]:
    """The descriptors that are ready. Waits up to `timeout` for at least one."""
    poll = select.poll()
    for sockets in watched:
        for descriptor, events in sockets.awaited.items():
            poll.register(descriptor, events)
    return [descriptor for descriptor, _ in poll.poll(timeout * 1000)]
