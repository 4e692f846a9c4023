"""Driving libcurl's sockets with `poll`, since `select` cannot see descriptors past 1,023."""

import select
import time
from collections.abc import Iterable

import pycurl

EVENTS = {
    pycurl.POLL_IN: select.POLLIN,
    pycurl.POLL_OUT: select.POLLOUT,
    pycurl.POLL_INOUT: select.POLLIN | select.POLLOUT,
}
# Seconds. After a burst, libcurl at times keeps replies in its buffers and asks for no wake-up.
VISIT_ALL_EVERY = 0.25


class Sockets:
    """The sockets of one libcurl multi handle."""

    def __init__(self, multi: pycurl.CurlMulti) -> None:
        self._multi = multi
        self.awaited: dict[int, int] = {}  # events, by descriptor
        self._visit_all_at = 0.0
        multi.setopt(pycurl.M_SOCKETFUNCTION, self._note)

    def perform(self) -> None:
        """Do what can be done without waiting."""
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        descriptors = ready([self], 0)
        if (now := time.monotonic()) >= self._visit_all_at:
            descriptors, self._visit_all_at = list(self.awaited), now + VISIT_ALL_EVERY
        for descriptor in descriptors:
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
