"""A campaign to a million users through real workers, with urgent messages sent during it."""

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from threading import Event

from django.db import connection
from django.db.models import Model

from benchmarks import people
from benchmarks.figures import Figures, Invalid, Spread, Target
from benchmarks.meter import Meter
from benchmarks.processes import PATIENCE
from benchmarks.rig import Rig
from notifyhub.campaigns import editing, lifecycle
from notifyhub.campaigns.counts import with_counts
from notifyhub.campaigns.forecast import EXACT_UP_TO, forecast
from notifyhub.campaigns.models import Campaign, CampaignStatus, Expansion
from notifyhub.local.demo.api import Api
from notifyhub.producers.models import Producer
from preferences.models import Device, Recipient

USERS = 1_000_000
WORKERS = ("push.bulk", "push.high", "control", "background")
URGENT_EVERY = 0.1  # seconds
POLL = 0.1
DATA = {"headline": "Spring sale", "code": "SPRING"}
CATALOG = {
    "defaults": {"quiet_hours": None},
    "caps": [],
    "categories": {
        "bench": {"name": "Offers", "kind": "marketing"},
        "urgent": {"name": "Security", "kind": "critical"},
    },
    "types": {
        "offer": people.OFFER,
        "code": {
            "category": "urgent",
            "channels": ["push"],
            "templates": {"en": {"push": {"title": "Code", "body": "urgent {{ data.number }}."}}},
        },
    },
}


def measure(rig: Rig) -> Figures:
    """One run, since it takes minutes. Urgent messages share the campaign's channel and vendor."""
    users = rig.scaled(USERS)
    rig.apply_catalog(CATALOG)
    _create_users(users)
    campaign = _draft({"all": True})
    few = _draft({"where": [{"field": "attributes.n", "op": "lt", "value": EXACT_UP_TO}]})
    forecasts = {
        "forecast for everyone, s": _at_most(_seconds(lambda: forecast(campaign)), 10),
        "largest exact forecast, s": _at_most(_seconds(lambda: forecast(few)), 10),
    }
    rig.stack.start("web", "beat", *WORKERS)
    api = Api(rig.stack.url, rig.stack.api_key)
    _post_urgent(api, -1)  # the first request and the first send open their connections
    rig.sink.wait_for(1)
    rig.sink.take()

    processes = {name: [rig.pid(name)] for name in WORKERS}
    with Meter(processes | rig.servers()) as meter, _urgent_messages(api) as posted:
        launched = time.time()
        lifecycle.launch(campaign.pk)
        expanded, finished, slowest_count = _follow(campaign)
    rig.sink.wait_for(users + len(posted))
    first, waits = _check(rig, users, posted)
    return forecasts | {
        "users": users,
        "recipients expanded a second": Target(Spread.of([users / (expanded - launched)]), 30_000),
        "launch to first message, s": _at_most(first - launched, 2),
        "messages a second": users / (finished - launched),
        "slowest reading of counts, s": slowest_count,
        "urgent messages": {
            "sent": len(waits),
            "median, s": statistics.median(waits),
            "99th percentile, s": sorted(waits)[len(waits) * 99 // 100],
            "slowest, s": _at_most(max(waits), 2),
        },
        "largest worker, MB": _at_most(max(meter.peak_mb[name] for name in WORKERS), 250),
        "CPU a message, µs": meter.microseconds_each(users),
    }


def _create_users(users: int) -> None:
    """Copies of one user and device, made in SQL: the API would take longer than the campaign."""
    people.create_users([0])
    Recipient.objects.update(attributes={"n": 0})
    own = {
        "external_id": "n",
        "name": "'User ' || n",
        "email": "'user' || n || '@example.com'",
        "attributes": "jsonb_build_object('n', n)",
    }
    _copy(Recipient, own, f"generate_series(1, {users - 1}) AS n")
    own = {"recipient_id": "owner", "token": "encode(sha256(n::bytea), 'hex')"}
    owners = "SELECT id AS owner, external_id AS n FROM preferences_recipient ORDER BY id OFFSET 1"
    _copy(Device, own, f"({owners}) AS owners")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE preferences_recipient, preferences_device")


def _copy(model: type[Model], own: dict[str, str], source: str) -> None:
    columns = [field.attname for field in model._meta.fields if not field.primary_key]
    values = ", ".join(own.get(column, f'"{column}"') for column in columns)
    names, table = ", ".join(f'"{column}"' for column in columns), model._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {table}, {source}")


def _draft(audience: object) -> Campaign:
    fields = {"name": "Spring", "type": "offer", "data": DATA, "audience": audience}
    return editing.create(Producer.objects.get(), fields)


@contextmanager
def _urgent_messages(api: Api) -> Iterator[list[float]]:
    """Gives the times at which they were posted, by number."""
    posted: list[float] = []
    done = Event()

    def keep_posting() -> None:
        for number in count():
            posted.append(time.time())
            _post_urgent(api, number)
            if done.wait(URGENT_EVERY):
                return

    with ThreadPoolExecutor(1) as thread:
        posting = thread.submit(keep_posting)
        try:
            yield posted
        finally:
            done.set()
        posting.result()


def _post_urgent(api: Api, number: int) -> None:
    event = {"type": "code", "user_id": "0", "data": {"number": number}}
    api.call("POST", "/notifications", event | {"idempotency_key": f"urgent-{number}"})


def _follow(campaign: Campaign) -> tuple[float, float, float]:
    """When it was expanded, when it finished, and the longest that reading its counts took."""
    while not Expansion.objects.get().done:
        time.sleep(POLL)
    expanded, slowest, sent, moved_at = time.time(), 0.0, 0, time.monotonic()
    while Campaign.objects.get(pk=campaign.pk).status != CampaignStatus.FINISHED:
        slowest = max(slowest, _seconds(lambda: with_counts([campaign])))
        if campaign.counts.statuses["sent"] > sent:
            sent, moved_at = campaign.counts.statuses["sent"], time.monotonic()
        elif time.monotonic() - moved_at > PATIENCE:
            raise Invalid(f"The campaign stopped at {campaign.counts.statuses}.")
        time.sleep(5 * POLL)
    return expanded, time.time(), slowest


def _check(rig: Rig, users: int, posted: list[float]) -> tuple[float, list[float]]:
    """When the campaign's first push arrived, and how long each urgent one took."""
    offers: Counter[str] = Counter()
    first, waits = float("inf"), []
    for arrival in rig.sink.take():
        _, urgent, rest = arrival.body.partition("urgent ")
        if urgent:
            waits.append(arrival.at - posted[int(rest.partition(".")[0])])
        else:
            offers[arrival.path.removeprefix("/3/device/")] += 1
            first = min(first, arrival.at)
    wrong = sum(offers[people.token(user)] != 1 for user in range(users))
    if wrong or offers.total() != users or len(waits) != len(posted):
        raise Invalid(
            f"{wrong:,} users did not get exactly one of {offers.total():,} pushes, "
            f"and {len(waits):,} of {len(posted):,} urgent ones arrived."
        )
    return first, waits


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _at_most(measured: float, goal: float) -> Target:
    return Target(Spread.of([measured]), goal, at_most=True)
