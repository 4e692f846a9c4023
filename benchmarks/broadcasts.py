"""Broadcasts through the API: how soon a small one arrives, and what a large one costs others."""

import time
from collections import defaultdict
from collections.abc import Sequence
from uuid import uuid4

import httpx
from django.db import connection

from benchmarks import launching, load, messages, people
from benchmarks.figures import Figures, Invalid, Spread, Target, medians, with_limits
from benchmarks.processes import TIMEOUT, wait_until
from benchmarks.rig import Rig
from benchmarks.sink import Arrival
from benchmarks.tables import vacuum
from notifyhub.campaigns.models import ListMember, RecipientList
from notifyhub.producers.keys import create_key

FEW, MANY, HUGE = 100, 100_000, 1_000_000  # members
SMALL_ONES, EVERY = 150, 0.2  # broadcasts in one run, and the seconds between them
TYPES = {"bulk": "offer", "high": "update"}  # the same push at each priority
COMMENT = {"en": {"push": {"title": "A new comment", "body": messages.NUMBERED}}}
CATALOG = {
    "types": {
        "update": people.OFFER | {"category": "orders"},
        "comment": {"category": "orders", "channels": ["push"], "templates": COMMENT},
    }
}
# Another producer's calls, of each kind in turn.
KINDS = {"ordinary": "order", "critical": "code", "bulk": "news"}
OTHER = load.Stream(30, lambda number: ([*KINDS.values()][number % len(KINDS)], "push"))
LIMITS = {"p99, ms": 500, "slowest, ms": 2000}  # for urgent messages, as during a campaign
FILL_LIST = """
    INSERT INTO campaigns_listmember (list_id, recipient_id)
    SELECT %s, id FROM preferences_recipient ORDER BY id LIMIT %s
"""


def small(rig: Rig) -> Figures:
    """Five a second, each to a list of 100, from when its POST was due until its last push."""
    _prepare(rig, FEW)
    with _client(rig) as web:
        _small_ones(rig, web, 3)
        count = max(2, rig.scaled(SMALL_ONES))
        runs = [_small_ones(rig, web, count) for _ in range(rig.runs)]
    return with_limits(medians(runs), {"p99, ms": 500})


def large(rig: Rig) -> Figures:
    """A campaign and a broadcast of each priority take turns, to the same people."""
    users = _prepare(rig, rig.scaled(MANY))
    launching.send(rig, "offer", rig.scaled(launching.WARM_UP))
    with _client(rig) as web:
        rates = [
            {"campaign": launching.send(rig, "offer").rate}
            | {name: _to_everyone(rig, web, type, users) for name, type in TYPES.items()}
            for _ in range(rig.runs)
        ]
    return {"a second": medians(rates)} | {
        f"{name}, % of the campaign's speed": Target(
            Spread.of(100 * run[name] / run["campaign"] for run in rates), 70
        )
        for name in TYPES
    }


def neighbours(rig: Rig) -> Figures:
    """One run. The other producer's calls share the broadcast's channel and vendor."""
    users = _prepare(rig, rig.scaled(HUGE))
    due = load.run(rig, [OTHER], users, max(1, 10 * min(rig.scale, 1)))
    rig.sink.wait_for(len(due))
    idle = load.percentiles_by_kind(KINDS, due, messages.split(rig.sink.take())[1])
    busy = {f"during a {name} broadcast": _beside(rig, type, users) for name, type in TYPES.items()}
    return {"idle": idle} | busy


def _beside(rig: Rig, type: str, users: int) -> Figures:
    with _client(rig, create_key("documents")) as web, load.running(rig, [OTHER], users) as due:
        wait_until(lambda: len(due) > len(KINDS), "the other producer's first calls")
        began = time.time()
        id = _post(web, type, "everyone")
        answered = time.time()
        _wait_until_sent(rig, web, id, users)
    rig.sink.wait_for(users + len(due))
    offers, arrived = messages.split(rig.sink.take())
    return {
        "its POST, ms": 1000 * (answered - began),
        "its messages a second": _rate(offers, users, began),
    } | {
        kind: with_limits(medians([waits]), {} if kind == "bulk" else LIMITS)
        for kind, waits in load.percentiles_by_kind(KINDS, due, arrived).items()
    }


def _prepare(rig: Rig, members: int) -> int:
    rig.apply_catalog(messages.CATALOG)
    rig.apply_catalog(CATALOG)
    people.copy_users(range(members))
    with connection.cursor() as cursor:
        for name, size in {"everyone": members, "few": FEW}.items():
            cursor.execute(FILL_LIST, [RecipientList.objects.create(name=name).pk, size])
    vacuum(ListMember)
    rig.stack.start("web", "push.high", "push.bulk", *launching.SCHEDULING)
    with _client(rig) as web:  # so that no run pays for imports and connections
        for type in [*TYPES.values()] * 4:
            _wait_until_sent(rig, web, _post(web, type, "few"), min(FEW, members))
            rig.sink.take()
    return members


def _client(rig: Rig, key: str = "") -> httpx.Client:
    headers = {"Authorization": f"Bearer {key or rig.stack.api_key}"}
    return httpx.Client(base_url=f"{rig.stack.url}/api/v1", headers=headers, timeout=TIMEOUT)


def _post(web: httpx.Client, type: str, list: str, **data: object) -> str:
    body = {"type": type, "list": list, "idempotency_key": uuid4().hex}
    response = web.post("/broadcasts", json=body | {"data": messages.DATA | data})
    if response.status_code != 202:
        raise Invalid(f"A broadcast was refused: {response.text[:300]}")
    return str(response.json()["id"])


def _wait_until_sent(rig: Rig, web: httpx.Client, id: str, users: int) -> None:
    def is_finished() -> bool:
        shown = web.get(f"/broadcasts/{id}").json()
        return (shown["status"], shown["counts"]["sent"]) == ("finished", users)

    rig.sink.wait_for(users)
    wait_until(is_finished, "every outcome to be recorded", every=0.1)


def _to_everyone(rig: Rig, web: httpx.Client, type: str, users: int) -> float:
    began = time.time()
    _wait_until_sent(rig, web, _post(web, type, "everyone"), users)
    return _rate(rig.sink.take(), users, began)


def _rate(offers: Sequence[Arrival], users: int, began: float) -> float:
    messages.check_offers(offers, range(users))
    return users / (max(offer.at for offer in offers) - began)


def _small_ones(rig: Rig, web: httpx.Client, count: int) -> Figures:
    start = time.time()
    due = {number: start + number * EVERY for number in range(count)}
    for number, at in due.items():
        time.sleep(max(0, at - time.time()))
        _post(web, "comment", "few", number=number)
    rig.sink.wait_for(count * FEW)
    pushes = defaultdict(list)
    for push in rig.sink.take():
        pushes[int(messages.NUMBER.findall(push.body)[0])].append(push)
    if any(len({push.path for push in each}) != FEW or len(each) > FEW for each in pushes.values()):
        raise Invalid("A broadcast did not reach each of its members once.")
    last = {number: max(push.at for push in each) for number, each in pushes.items()}
    return load.percentiles(load.latencies(due, last))
