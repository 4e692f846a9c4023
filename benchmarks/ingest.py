"""The same events through Kafka and through the batch API, one process each. Nothing is sent."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from typing import Any
from uuid import uuid4

import yaml
from confluent_kafka import Producer

from benchmarks import people
from benchmarks.figures import Figures, Invalid, Spread, Target, medians
from benchmarks.meter import Meter
from benchmarks.processes import frozen, supervised, wait_until
from benchmarks.rig import Rig
from notifyhub.delivery.models import Notification
from notifyhub.local.launch import Launch
from notifyhub.local.services import NOTIFYHUB
from preferences.addresses import text_hash

EVENTS = 20_000
TOPIC = "offers"


def measure(rig: Rig) -> Figures:
    users = range(rig.scaled(EVENTS))
    categories = {"bench": {"name": "Bench", "kind": "marketing"}}
    rig.apply_catalog({"categories": categories, "types": {"offer": people.OFFER}})
    people.create_users(users)
    rig.stack.start("web")
    api, kafka = [], []
    with _consumer(rig) as (cluster, pid):
        _by_api(rig, users[: people.BATCH])  # to warm them, and for the consumer to join its group
        _by_kafka(rig, users[: people.BATCH], cluster, pid)
        for _ in range(rig.runs):
            api.append(_by_api(rig, users))
            kafka.append(_by_kafka(rig, users, cluster, pid))
    ratios = (k["a second"] / a["a second"] for a, k in zip(api, kafka, strict=True))
    return {
        "events": len(users),
        "batch API": medians(api),
        "Kafka": medians(kafka),
        "Kafka, times the batch API": Target(Spread.of(ratios), 1),
    }


@contextmanager
def _consumer(rig: Rig) -> Iterator[tuple[Producer, int]]:
    """The producer holds librdkafka's mock cluster, which keeps 5 MB of each partition."""
    cluster = Producer({"test.mock.num.brokers": 1, "compression.type": "lz4", "log_level": 3})
    [broker] = cluster.list_topics(TOPIC, timeout=10).brokers.values()
    config = {
        "client": {"bootstrap.servers": f"{broker.host}:{broker.port}"},
        # A real broker answers a waiting fetch as soon as there is data. The mock waits it out.
        "consumer": {"fetch.wait.max.ms": 10},
        "topics": {TOPIC: {"producer": "bus"}},
    }
    file, heartbeat = rig.folder / "kafka.yaml", rig.folder / "consume.heartbeat"
    file.write_text(yaml.safe_dump(config))
    launch = Launch([*NOTIFYHUB, "consume", f"--config={file}", f"--heartbeat-file={heartbeat}"])
    with supervised(rig.folder / "consume", launch, heartbeat.exists) as pid:
        yield cluster, pid


def _by_api(rig: Rig, users: Sequence[int]) -> Figures:
    items = [_event(user, type="type", data="data") for user in users]
    bodies = [
        json.dumps({"notifications": items[start : start + people.BATCH]})
        for start in range(0, len(items), people.BATCH)
    ]
    headers = {"Authorization": f"Bearer {rig.stack.api_key}", "Content-Type": "application/json"}
    before = Notification.objects.count()
    with (
        closing(HTTPConnection(rig.stack.url.removeprefix("http://"))) as web,
        Meter({"process": [rig.pid("web")], "postgres": [rig.pid("postgres")]}) as meter,
    ):
        for body in bodies:
            web.request("POST", "/api/v1/notifications/batch", body, headers)
            web.getresponse().read()
    return _figures(meter, len(users), before)


def _by_kafka(rig: Rig, users: Sequence[int], cluster: Producer, pid: int) -> Figures:
    events = [_event(user, type="event_type", data="payload") for user in users]
    before = Notification.objects.count()
    last = {}  # by partition, the key that is stored last

    def note(_error: object, message: Any) -> None:
        last[message.partition()] = message.key().decode()

    with ExitStack() as asleep:
        asleep.enter_context(frozen(pid))
        for event in events:
            cluster.produce(TOPIC, json.dumps(event), event["idempotency_key"], on_delivery=note)
        cluster.flush()
        with Meter({"process": [pid], "postgres": [rig.pid("postgres")]}) as meter:
            asleep.close()
            ends = Notification.objects.filter(key_hash__in=[*map(text_hash, last.values())])
            wait_until(lambda: ends.count() == len(last), "the consumer")
    return _figures(meter, len(users), before)


def _event(user: int, *, type: str, data: str) -> dict[str, Any]:
    offer = {"headline": "Spring sale", "code": f"SPRING{user}"}
    return {type: "offer", "user_id": str(user), "idempotency_key": uuid4().hex, data: offer}


def _figures(meter: Meter, count: int, before: int) -> Figures:
    if (stored := Notification.objects.count() - before) != count:
        raise Invalid(f"{stored} of {count} events were stored.")
    return {"a second": count / meter.seconds, "CPU an event, µs": meter.microseconds_each(count)}
