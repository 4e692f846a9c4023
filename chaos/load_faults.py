"""Callers that ask too much, or too slowly."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import urlsplit

from chaos.rig import Rig, wait_for
from chaos.traffic import Notification
from chaos.trickle import QUEUE

LARGEST_BATCH = 1000
AT_ONCE = 8
HUGE = 9_700_000  # bytes, which is just under the limit
EACH_STALL = 40
POST = b"POST /hooks/sendgrid HTTP/1.1\r\nHost: 127.0.0.1\r\n"
STALLS = (b"", POST, POST + b"Content-Length: 1000\r\n\r\n[")


def flood(rig: Rig) -> str:
    """Post as many more notifications as the run's ordinary traffic, as fast as the API allows."""
    pushes = [rig.traffic.aimed(QUEUE) for _ in range(rig.plan.notifications)]
    began = time.monotonic()
    _post_at_once(rig, pushes, LARGEST_BATCH)
    _await_queue(rig)
    return f"{len(pushes):,} to {QUEUE}, sent in {time.monotonic() - began:.0f} s"


def stalled_requests(rig: Rig) -> str:
    url = urlsplit(rig.stack.url)
    with ExitStack() as sockets:
        for start in STALLS * EACH_STALL:
            client = socket.create_connection((url.hostname, url.port or 0))
            sockets.enter_context(client).sendall(start)
        rig.hold()
    return f"{len(STALLS) * EACH_STALL}, before or in their headers or body"


def huge_requests(rig: Rig) -> str:
    size = min(LARGEST_BATCH, max(200, rig.plan.notifications // 20))
    pushes = [rig.traffic.aimed("push.bulk") for _ in range(AT_ONCE * size)]
    _post_at_once(rig, [replace(push, padding=HUGE // size - 200) for push in pushes], size)
    return f"{AT_ONCE} at once, of {HUGE / 1e6} MB each"


def _await_queue(rig: Rig) -> None:
    queued = "queue_delivery WHERE queue = %s AND status = 'queued'"
    wait_for(f"{QUEUE} to catch up", lambda: rig.count(queued, QUEUE) < 100, pause=0.5)


def _post_at_once(rig: Rig, notifications: list[Notification], size: int) -> None:
    batches = [notifications[start : start + size] for start in range(0, len(notifications), size)]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(rig.producer.post, batches))
