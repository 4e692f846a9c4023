"""Loopback ports for the stack's servers."""

import random
import socket

HOST = "127.0.0.1"
# Below the range that kernels give to outgoing connections, one of which could otherwise take
# a port between our choosing it and a server binding it, or while that server restarts.
CANDIDATES = range(10_000, 32_000)

_chosen: set[int] = set()
_random = random.SystemRandom()  # stacks in processes with the same seed must not choose alike


def is_free(port: int, host: str = HOST) -> bool:
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((host, port))
        except OSError:
            return False
    return True


def free_port() -> int:
    """A port that nothing listens on, and that this process has not chosen before."""
    while True:
        port = _random.choice(CANDIDATES)
        if port not in _chosen and is_free(port):
            _chosen.add(port)
            return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((HOST, port)) == 0
