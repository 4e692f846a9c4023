"""Running the baseline on the stack's PostgreSQL and Redis, against the same sink."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from django.db import connection

from benchmarks import people
from benchmarks.backlog import Drained, drain_offers
from benchmarks.baseline.models import Message
from benchmarks.baseline.tasks import app, send
from benchmarks.messages import check_offers
from benchmarks.peers.driving import write_letter
from benchmarks.processes import supervised
from benchmarks.rig import Rig
from notifyhub.local.launch import Launch

MESSAGES = 2000
TRIAL = 1000  # messages, for each size of pool
PROCESSES_A_CORE = (1, 2, 4)
WARM_UP = 100


@contextmanager
def baseline(rig: Rig, channel: str = "push") -> Iterator[tuple[str, Callable[[], Drained]]]:
    """Gives the fastest size of pool, and a function that times one run with it."""
    with connection.schema_editor() as editor:
        editor.create_model(Message)
    sizes = [each * (os.cpu_count() or 1) for each in PROCESSES_A_CORE]
    best = max(sizes, key=partial(_trial, rig, channel)) if rig.scale >= 1 else sizes[1]
    with _worker(rig, channel, best) as pid:
        yield f"{best} processes", partial(_drain, rig, channel, pid, rig.scaled(MESSAGES))


def _trial(rig: Rig, channel: str, processes: int) -> float:
    with _worker(rig, channel, processes) as pid:
        return _drain(rig, channel, pid, TRIAL).rate


@contextmanager
def _worker(rig: Rig, channel: str, processes: int) -> Iterator[int]:
    ready = rig.folder / "baseline.ready"
    ready.unlink(missing_ok=True)
    celery = [sys.executable, "-m", "celery", "--app=benchmarks.baseline.tasks", "worker"]
    launch = Launch(
        [*celery, f"--concurrency={processes}", "--without-mingle", "--without-gossip"],
        env={
            "DJANGO_SETTINGS_MODULE": "benchmarks.baseline.settings",
            "APNS_URL": rig.sink.http2_url,
            "APNS_KEY_FILE": str(rig.sink.folder / "apns.p8"),
            "SENDGRID_URL": rig.sink.url,
            "LETTER": str(write_letter(rig.folder)),
            "READY_FILE": str(ready),
        },
    )
    with supervised(rig.folder / "baseline", launch, ready.exists) as pid:
        _drain(rig, channel, pid, rig.scaled(WARM_UP))
        yield pid


def _drain(rig: Rig, channel: str, worker: int, count: int) -> Drained:
    return drain_offers(
        rig,
        worker,
        fill=partial(_queue, channel, count),
        check=partial(check_offers, users=range(count)) if channel == "email" else None,
        reaching=range(count),
        is_recorded=lambda: not Message.objects.filter(status="queued").exists(),
    )


def _queue(channel: str, count: int) -> None:
    messages = Message.objects.bulk_create(
        Message(
            token=people.token(n),
            email=f"user{n}@example.com" if channel == "email" else "",
            name=f"User {n}",
            headline="Spring sale",
            code=f"SPRING{n}",
        )
        for n in range(count)
    )
    with app.producer_or_acquire() as producer:
        for message in messages:
            send.apply_async((message.pk,), producer=producer)
