"""Over Kafka's protocol. Joining a group takes the mock cluster 3 s, so each test tells a story."""

import json
import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from threading import Event
from typing import get_args

import pytest
import yaml
from django.conf import settings
from django.db import connection

from notifyhub.callbacks.models import OutboxEntry
from notifyhub.delivery.models import Notification
from notifyhub.kafka import results
from notifyhub.kafka.clients import Writer
from notifyhub.kafka.config import ActionName, KafkaConfig, Topic
from notifyhub.kafka.process import run
from notifyhub.producers.models import Producer
from tests.kafka.cluster import PARTITIONS, Cluster
from tests.kafka.events import event, message, story
from tests.support.hub import everywhere
from tests.support.processes import NOTIFYHUB, bare_env
from tests.support.waiting import wait_for


@pytest.fixture
def cluster():
    with closing(Cluster()) as running:
        for topic in ("rides", "promotions", "results", "notifyhub.dead-letters"):
            running.create(topic)
        yield running


@pytest.fixture
def config(cluster):
    return KafkaConfig(
        client={"bootstrap.servers": cluster.address},
        consumer={
            "session.timeout.ms": "3000",
            "heartbeat.interval.ms": "200",
            "fetch.wait.max.ms": "20",
        },
        topics={"rides": {"producer": "shop"}, "promotions": {"producer": "marketing"}},
        results_topic="results",
    )


@contextmanager
def consuming(config):
    def work():
        with closing(connection):
            run(config, config.topics, stopping)

    stopping = Event()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(work)
        try:
            yield
        finally:
            stopping.set()
            running.result(30)


@contextmanager
def inserts_blocked():
    """Gives a function that names the backends which are waiting to store a notification."""

    def waiting():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pid FROM pg_locks WHERE NOT granted AND locktype = 'relation'")
            return [pid for (pid,) in cursor]

    with closing(connection.copy()) as other, other.cursor() as cursor:
        cursor.execute("SET idle_in_transaction_session_timeout = 0")
        cursor.execute("BEGIN; LOCK queue_notification IN SHARE MODE")
        yield waiting


def test_events_are_sent_bad_ones_are_publish_and_results_are_published(hub, cluster, config):
    user = hub.user()
    first, stranger = event(user, ride_id="r7"), event({"id": "nobody"})
    cluster.publish("rides", first, b"{oops", stranger, b"x" * 1_100_000, first, key="k")
    cluster.publish("rides", event(user, event_type="no_such"), event(user))
    trace = f"00-{'4b' * 16}-{'f0' * 8}-01"
    cluster.publish("promotions", first | {"event_type": "offer"}, headers={"traceparent": trace})

    with consuming(config):
        wait_for(lambda: cluster.committed("notifyhub", "rides") == 7)
        wait_for(lambda: cluster.committed("notifyhub", "promotions") == 1)
        hub.drain()
        wait_for(lambda: not OutboxEntry.objects.exists())

    stored = Notification.objects.values_list("producer__name", "type", "data__ride_id")
    assert sorted(stored, key=str) == [
        ("marketing", "offer", "r7"),
        ("shop", "order", "r7"),
        ("shop", "order", None),
    ]
    assert Notification.objects.exclude(traceparent="").get().traceparent == trace
    letters = {
        int(dict(m.headers())["notifyhub-offset"]): (m, dict(m.headers()))
        for m in cluster.read("notifyhub.dead-letters")
    }
    assert {offset: headers["notifyhub-code"] for offset, (_, headers) in letters.items()} == {
        1: b"malformed_json",
        2: b"unknown_user",
        3: b"malformed_json",
        5: b"unknown_type",
    }
    assert (letters[2][0].key(), json.loads(letters[2][0].value())) == (b"k", stranger)
    assert letters[3][1]["notifyhub-truncated"] == b"true"
    assert letters[5][1]["notifyhub-reason"] == b"event_type: The catalog has no such type."
    published = cluster.read("results")
    assert {message.key().decode() for message in published} == {user["id"]}
    types = sorted(json.loads(message.value())["type"] for message in published)
    assert types == ["delivery.sent"] * 8 + ["delivery.skipped"]  # offers by SMS are opt-in


def test_nothing_is_committed_until_the_database_has_it(hub, cluster, config):
    user = hub.user()
    cluster.publish("rides", *(event(user) for _ in range(5)))

    with consuming(config):
        with inserts_blocked() as waiting:
            [backend] = wait_for(waiting)
            connection.cursor().execute("SELECT pg_terminate_backend(%s)", [backend])
            wait_for(lambda: set(waiting()) - {backend}, what="another try")
            assert cluster.committed("notifyhub", "rides") == 0
        wait_for(lambda: cluster.committed("notifyhub", "rides") == 5)

    assert Notification.objects.count() == 5


def test_a_crash_and_a_rebalance_lose_and_repeat_nothing(hub, cluster, config, tmp_path):
    user, file = hub.user(), tmp_path / "kafka.yaml"
    file.write_text(yaml.safe_dump(config.model_dump()))
    database = connection.settings_dict
    env = bare_env(
        DATABASE_URL=f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{database['NAME']}",
        REDIS_URL=settings.REDIS_URL,
        NOTIFYHUB_SECRET_KEY=settings.SECRET_KEY,
        NOTIFYHUB_PROVIDERS=settings.PROVIDERS_FILE,
        NOTIFYHUB_KAFKA=str(file),
    )
    batches = [[event(user) for _ in range(50)] for _ in range(PARTITIONS)]
    for partition, batch in enumerate(batches):
        cluster.publish("rides", *batch[:25], partition=partition)
    cluster.publish("promotions", event(user))

    with ExitStack() as cleanup:

        def start(name):
            command = [*NOTIFYHUB, "consume", "rides", f"--heartbeat-file={tmp_path / name}"]
            process = cleanup.enter_context(subprocess.Popen(command, env=env))
            cleanup.callback(process.kill)
            return process

        doomed = start("doomed")
        wait_for(lambda: cluster.committed("notifyhub", "rides") == 100, timeout=90)
        with inserts_blocked() as waiting:
            for partition, batch in enumerate(batches):  # the first half again, and the second
                cluster.publish("rides", *batch, partition=partition)
            wait_for(waiting)
            heir = start("heir")
            wait_for((tmp_path / "heir").exists, timeout=90)
            doomed.kill()
        wait_for(lambda: cluster.committed("notifyhub", "rides") == 300, timeout=90)
        heir.send_signal(signal.SIGTERM)
        assert heir.wait(30) == 0

    keys = Notification.objects.values_list("idempotency_key", flat=True)
    assert sorted(keys) == sorted(e["idempotency_key"] for batch in batches for e in batch)
    assert cluster.read("notifyhub.dead-letters") == []


def test_results_wait_in_the_outbox_while_kafka_is_away(hub, cluster, config, monkeypatch):
    monkeypatch.setattr(results, "REST", results.REST * 0)
    producers, user = list(Producer.objects.all()), hub.user()
    results.subscribe(producers, "results")
    notification = hub.post("order", user, "sms")
    hub.drain()
    hub.receipts(lambda: hub.standing(notification) == [("delivered", None)])

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        away = {"bootstrap.servers": f"127.0.0.1:{silent.getsockname()[1]}"}
        cut_off = config.model_copy(update={"client": away | {"message.timeout.ms": "100"}})
        assert results.publish(Writer(cut_off), producers) == 0
    assert results.publish(Writer(config), producers) == 2

    statuses = [json.loads(m.value())["data"]["status"] for m in cluster.read("results")]
    assert statuses == ["sent", "delivered"]
    assert hub.api("GET", "/webhooks").json()["results"] == []


def test_a_result_names_its_tenant_only_if_it_has_one(hub, cluster, config):
    producers, user = list(Producer.objects.all()), hub.user()
    results.subscribe(producers, "results")
    for tenant in (hub.tenant("acme")["id"], None):
        hub.send("order", user, "push", tenant=tenant)

    results.publish(Writer(config), producers)

    found = [json.loads(m.value())["data"].get("tenant", "absent") for m in cluster.read("results")]
    assert sorted(found) == ["absent", "acme"]


def test_results_are_no_longer_kept_once_the_file_drops_their_topic(hub):
    producers = list(Producer.objects.all())
    for topic in ("old", "results"):
        results.subscribe(producers, topic)
    hub.send("order", hub.user(), "sms")
    assert OutboxEntry.objects.get().subscription.topic == "results"

    results.subscribe(producers, None)
    hub.send("order", hub.user(), "sms")

    assert OutboxEntry.objects.count() == 1


def test_the_newer_group_protocol_reads_framed_json_and_commits(hub, cluster, config):
    options = {"group.protocol": "consumer", "fetch.wait.max.ms": "20"}
    user, frame = hub.user(), b"\x00\x00\x00\x00\x07"
    cluster.publish("rides", frame + json.dumps(event(user)).encode(), frame + b"\x0aorder")

    with consuming(config.model_copy(update={"consumer": options})):
        wait_for(lambda: cluster.committed("notifyhub", "rides") == 2)

    assert Notification.objects.get().type == "order"
    [letter] = cluster.read("notifyhub.dead-letters")
    assert letter.value() == frame + b"\x0aorder"
    assert b"Avro" in dict(letter.headers())["notifyhub-reason"]


def test_a_topic_of_requests_keeps_its_order_through_an_outage_and_a_second_reading(
    hub, cluster, config
):
    hub.catalog(note=everywhere("orders", channels=["in_app"]))
    people = [hub.user(name) for name in ("ada", "bob", "cy")]
    too_early = message("remove_member", list="doc:7", user_id="bob")
    told = [too_early, *story("note")]
    cluster.publish("rides", *told, partition=2)
    cluster.publish("promotions", event(people[0], tenant="acme"))
    topics = config.topics | {"rides": Topic(producer="shop", carries=get_args(ActionName))}
    config = config.model_copy(update={"topics": topics})

    with consuming(config):
        with inserts_blocked() as waiting:
            [backend] = wait_for(waiting)
            connection.cursor().execute("SELECT pg_terminate_backend(%s)", [backend])
            wait_for(lambda: set(waiting()) - {backend}, what="another try")
            assert cluster.committed("notifyhub", "rides") == 0
        wait_for(lambda: cluster.committed("notifyhub", "rides") == len(told))
        wait_for(lambda: cluster.committed("notifyhub", "promotions") == 1)
    with consuming(config.model_copy(update={"consumer": config.consumer | {"group.id": "new"}})):
        wait_for(lambda: cluster.committed("new", "rides") == len(told))
        hub.drain()
        assert [hub.bodies(each, tenant="acme") for each in people] == [["one"], ["all"], []]
        letters = cluster.read("notifyhub.dead-letters")
        cluster.publish("rides", letters[0].value(), partition=2)
        wait_for(lambda: cluster.committed("new", "rides") == len(told) + 1)

    assert [json.loads(letter.value()) for letter in letters] == [too_early] * 2
    assert {dict(letter.headers())["notifyhub-code"] for letter in letters} == {b"not_found"}
    members = hub.api("GET", "/lists/doc:7/members").json()["results"]
    assert [each["user_id"] for each in members] == ["cy", "ada"]
    plain = Notification.objects.get(type="order")
    assert (plain.tenant_id, plain.data["tenant"]) == (None, "acme")
