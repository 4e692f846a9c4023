"""Draining queued pushes through real workers, in turns with the baseline."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from django.db.models import Count
from django.utils import timezone

from benchmarks import people
from benchmarks.backlog import Drained, drain_offers, summary
from benchmarks.baseline.driving import baseline
from benchmarks.figures import Figures, Invalid, Spread, Target
from benchmarks.rig import Rig
from notifyhub.core.ids import new_id
from notifyhub.delivery.models import Delivery, Event, EventKind, Lane
from notifyhub.delivery.statuses import Reason, Status
from preferences.recipients import RecipientPatch

MESSAGES = 25_000
STOPPED = 100  # more users for each rule, whom it must stop
WARM_UP = 2000
WORKER = "push.bulk"
SCHEDULING = ("beat", "control", "background")

# The users whose offer must not go, by the reason.
Stopped = Mapping[str, Sequence[int]]


def plain(rig: Rig) -> Figures:
    category = {"name": "Offers", "kind": "marketing"}
    rig.apply_catalog(
        {
            "defaults": {"quiet_hours": None},
            "caps": [],
            "categories": {"bench": category},
            "types": {"offer": people.OFFER},
        }
    )
    users = range(rig.scaled(MESSAGES))
    people.create_users(users)
    _warm_up(rig, users)
    return _compare(rig, users, {}, goal=15)


def with_rules(rig: Rig) -> Figures:
    """Everyone has opted in, has quiet hours in their own zone, and is counted under a cap."""
    limit = rig.runs + 1  # with the warm-up
    category = {"name": "Offers", "kind": "marketing", "opt_in": ["push"]}
    rig.apply_catalog(
        {
            "caps": [{"kind": "marketing", "channel": "push", "limit": limit, "per": "24h"}],
            "categories": {"bench": category},
            "types": {"offer": people.OFFER},
        }
    )
    users, few = range(rig.scaled(MESSAGES)), rig.scaled(STOPPED)
    unwilling, asleep, sated = (
        range(len(users) + n * few, len(users) + (n + 1) * few) for n in range(3)
    )
    people.create_users([*users, *sated], _preferences)
    people.create_users(unwilling, partial(_preferences, consents=False))
    people.create_users(asleep, partial(_preferences, quiet_in_hours=-1))
    _warm_up(rig, users)
    for _ in range(limit):
        _drain(rig, sated, {})
    stopped: Stopped = {
        Reason.OPTED_OUT: unwilling,
        Reason.QUIET_HOURS: asleep,
        Reason.FREQUENCY_CAP: sated,
    }
    return _compare(rig, users, stopped, goal=12)


def _preferences(user: int, *, consents: bool = True, quiet_in_hours: int = 6) -> RecipientPatch:
    start = datetime.now(ZoneInfo(people.zone(user))) + timedelta(hours=quiet_in_hours)
    start = start.replace(second=0, microsecond=0)
    return {
        "preferences": {
            "categories": {"bench": {"push": consents}},
            "quiet_hours": {"start": start.time(), "end": (start + timedelta(hours=10)).time()},
        }
    }


def _warm_up(rig: Rig, users: Sequence[int]) -> None:
    rig.stack.start(WORKER, *SCHEDULING)
    _drain(rig, users[: rig.scaled(WARM_UP)], {})


def _compare(rig: Rig, users: Sequence[int], stopped: Stopped, goal: int) -> Figures:
    with baseline(rig) as (processes, drain_baseline):
        pairs = [(_drain(rig, users, stopped), drain_baseline()) for _ in range(rig.runs)]
    ours, theirs = zip(*pairs, strict=True)
    return {
        "NotifyHub": summary(ours),
        "baseline": {"at its best with": processes, **summary(theirs)},
        "times less CPU a message": Spread.of(b.cpu_each / a.cpu_each for a, b in pairs),
        "times the baseline's speed": Target(Spread.of(a.rate / b.rate for a, b in pairs), goal),
    }


def _drain(rig: Rig, users: Sequence[int], stopped: Stopped) -> Drained:
    first_id = new_id()
    deliveries = Delivery.history.filter(id__gt=first_id)
    everyone = [*(user for group in stopped.values() for user in group), *users]
    drained = drain_offers(
        rig,
        rig.pid(WORKER),
        fill=partial(people.queue_offers, everyone),
        reaching=users,
        is_recorded=lambda: not _unfinished(),
        others={"beat and ticks": [rig.pid(name) for name in SCHEDULING]},
    )
    expected = Counter({"": len(users)} | {reason: len(group) for reason, group in stopped.items()})
    reasons = Counter(dict(deliveries.values_list("reason").annotate(Count("id"))))
    logged = Event.history.filter(delivery__gt=first_id, kind=EventKind.ATTEMPT, status=Status.SENT)
    if reasons != expected or logged.count() != len(users):
        raise Invalid(f"The log has {logged.count():,} sent, and these reasons: {dict(reasons)}.")
    return drained


def _unfinished() -> bool:
    """Polled while the clock runs, so it asks only what the partial indexes can answer."""
    waiting = Delivery.objects.filter(queue=WORKER, lane=Lane.ORDINARY, status=Status.QUEUED)
    due = waiting.filter(due_at__lte=timezone.now())
    leased = Delivery.objects.filter(status=Status.SENDING, check_at__isnull=False)
    return due.values("id").union(leased.values("id"), all=True).exists()
