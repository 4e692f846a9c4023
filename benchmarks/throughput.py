"""Campaigns from launch to the last message, each in turns with a peer for the same vendor."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from benchmarks import launching, messages, people
from benchmarks.backlog import Drained, summary
from benchmarks.baseline.driving import baseline
from benchmarks.figures import Figures, Spread, Target, medians
from benchmarks.peers.driving import post_office, send_each
from benchmarks.rig import Rig
from benchmarks.tables import Written
from preferences.models import Device

PUSHES = 50_000
EMAILS = 20_000

Peer = AbstractContextManager[tuple[object, Callable[[], Drained]]]


def apns(rig: Rig) -> Figures:
    _prepare(rig, "apns", "offer", PUSHES)
    return _compare(rig, "offer", "baseline", baseline(rig), goal=25)


def fcm(rig: Rig) -> Figures:
    _prepare(rig, "fcm", "offer", PUSHES)
    return _compare(rig, "offer", "send_each", send_each(rig), goal=5)


def sendgrid(rig: Rig) -> Figures:
    _prepare(rig, "sendgrid", "letter", EMAILS)
    return _compare(rig, "letter", "baseline", baseline(rig, "email"), goal=12)


def smtp(rig: Rig) -> Figures:
    _prepare(rig, "smtp", "letter", EMAILS // 2)
    return _compare(rig, "letter", "django-post-office", post_office(rig), goal=2)


def _prepare(rig: Rig, vendor: str, type: str, users: int) -> None:
    rig.sink.serve(vendor)
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(rig.scaled(users)))
    if vendor == "fcm":
        Device.objects.update(platform=vendor)
    launching.start_workers(rig, type)


def _compare(rig: Rig, type: str, name: str, peer: Peer, goal: int) -> Figures:
    ours, theirs, writes = [], [], []
    with peer as (setting, run_peer):
        for _ in range(rig.runs):
            written = Written.now()
            ours.append(launching.send(rig, type))
            writes.append(written.since(ours[-1].messages))
            theirs.append(run_peer())
    ratios = (a.rate / b.rate for a, b in zip(ours, theirs, strict=True))
    return {
        "NotifyHub": {**summary(ours), **medians(writes)},
        name: {"at its best with": setting, **summary(theirs)},
        f"times the speed of {name}": Target(Spread.of(ratios), goal),
    }
