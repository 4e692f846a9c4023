import socket as tcp
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import time_machine
from django.db import connection
from django.utils import timezone

from notifyhub.core import broker
from notifyhub.gateway import consumer, registry
from notifyhub.inbox import reading, tokens, writing
from notifyhub.inbox.models import Connection, Message
from notifyhub.local.ports import free_port
from preferences.models import Recipient
from tests.inbox.test_inbox import say
from tests.support.servers import REDIS
from tests.support.waiting import wait_for


def fill(user, count, body=""):
    person, now = Recipient.objects.get(external_id=user["id"]), timezone.now()
    fields = {"content": {"body": body}, "occurred_at": now, "created_at": now}
    fields |= {"inbox_id": person.pk}
    writing.store([Message(id=uuid4(), notification_id=uuid4(), **fields) for _ in range(count)])


def test_redis_wakes_every_connection_of_the_user_and_an_ack_delivers(
    hub, gateway, monkeypatch, redis_client
):
    monkeypatch.setattr(registry.reading, "behind", lambda readers: [])  # Redis alone
    monkeypatch.setattr(broker, "_skip_until", 0)
    wait_for(redis_client.pubsub_channels)
    user = hub.user()
    phone, laptop = gateway.connect(user), gateway.connect(user)

    (notification,) = say(hub, user, "hello")

    (listed,) = hub.inbox(user)["results"]
    for socket in (phone, laptop):
        assert socket.ready == {"type": "ready", "unread_count": 0}
        assert socket.next() == {"type": "message", "seq": 1, "message": listed}
        assert socket.next() == {"type": "count", "unread_count": 1}
    assert hub.standing(notification) == [("sent", None)]
    phone.ack(listed)
    laptop.ack(listed)
    delivery = hub.delivery(notification)
    assert [event["status"] for event in delivery["events"]] == ["sent", "delivered"]

    hub.api("POST", "/me/inbox/read", key=hub.token(user)["token"])
    update = laptop.next()
    assert [update[name] for name in ("type", "seq", "id", "read")] == [
        "update",
        2,
        listed["id"],
        True,
    ]
    assert laptop.next() == {"type": "count", "unread_count": 0}


def test_a_socket_neither_hears_nor_confirms_what_is_for_another_app_or_user(hub, gateway):
    user, other = hub.user(), hub.user()
    strangers = gateway.connect(user, "driver"), gateway.connect(other, "rider")

    (ride,) = say(hub, user, "for riders", type="ride")
    say(hub, user, "next")
    say(hub, other, "next")

    for socket in strangers:
        assert socket.message()["body"] == "next"
        socket.ack(hub.delivery(ride))
    assert hub.standing(ride) == [("sent", None)]


def test_a_client_gets_what_it_missed_in_order_after_the_gateway_restarts(hub, gateway):
    user = hub.user()
    before = gateway.connect(user)
    say(hub, user, "seen")
    seen = before.message()
    gateway.stop()
    assert before.closing()[0] == 1012
    fill(user, reading.PAGE + 20)
    hub.api("POST", f"/me/inbox/{seen['id']}/archive", key=hub.token(user)["token"])
    say(hub, user, "last")
    gateway.start()

    after = gateway.connect(user, after=seen["seq"])

    *frames, update, last = [after.next() for _ in range(reading.PAGE + 22)]
    assert [frame["seq"] for frame in (*frames, update, last)] == list(range(2, reading.PAGE + 24))
    assert (update["id"], update["archived"], last["message"]["body"]) == (seen["id"], True, "last")


def test_concurrent_writers_leave_no_gap(hub, gateway):
    user = hub.user()
    socket = gateway.connect(user)

    def write(_):
        for _ in range(15):
            fill(user, 1)
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))

    assert [socket.message()["seq"] for _ in range(60)] == list(range(1, 61))


def test_messages_arrive_while_redis_is_down_and_it_is_listened_to_again(
    hub, gateway, servers, monkeypatch, redis_client
):
    monkeypatch.setattr(broker, "_skip_until", 0)  # and put back, for the next test
    user = hub.user()
    socket = gateway.connect(user)
    servers.stop("redis")
    try:
        say(hub, user, "meanwhile")
        assert socket.message()["body"] == gateway.connect(user).message()["body"] == "meanwhile"
    finally:
        servers.start("redis")
        servers.wait_until("redis", REDIS.is_ready)
    wait_for(redis_client.pubsub_channels, what="the gateway to subscribe again")


def test_a_socket_outlives_its_database_connections(hub, gateway):
    user = hub.user()
    socket = gateway.connect(user)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )

    say(hub, user, "still here")

    assert socket.message()["body"] == "still here"


def test_the_count_falls_when_a_message_expires_and_it_is_not_replayed(hub, gateway):
    user = hub.user()
    socket = gateway.connect(user)
    say(hub, user, "brief", "lasting")
    wait_for(lambda: socket.next("count")["unread_count"] == 2)
    Message.objects.filter(seq=1).update(expires_at=timezone.now() + timedelta(seconds=0.5))
    socket = gateway.connect(user)

    wait_for(lambda: socket.ready["unread_count"] == 1 or socket.next("count")["unread_count"] == 1)

    assert gateway.connect(user).message()["body"] == "lasting"


def test_a_bad_token_cursor_or_frame_closes_that_socket_alone_with_a_reason(hub, gateway):
    user = hub.user()
    bystander, url = gateway.connect(user), hub.token(user)["socket_url"]
    refused = {
        gateway.url: (4401, "not a valid user token"),
        f"{url}x": (4401, "not a valid user token"),
        f"{gateway.url}?token={hub.key}": (4401, "not a valid user token"),
        f"{url}&after=-1": (4400, "`after` must be"),
        f"{url}&after={'9' * 19}": (4400, "`after` must be"),
        f"{url}&after=7": (4409, "ahead"),
    }
    for bad_url, (code, words) in refused.items():
        closing = gateway.open(bad_url).closing()
        assert (closing[0], words in closing[1]) == (code, True), bad_url
    malformed = ["{", "", "[" * 4000, '{"type": "dance"}', '{"type": "ack", "id": 1}', b"\0"]
    for frame in [*malformed, "x" * 5000]:
        socket = gateway.connect(user)
        socket.connection.send(frame)
        code, reason = socket.closing()
        wanted = (4400, "Expected JSON") if frame in malformed else (1009, "4096")
        assert (code, wanted[1] in reason) == (wanted[0], True), frame[:20]

    say(hub, user, "unharmed")
    assert bystander.message()["body"] == "unharmed"
    wait_for(lambda: Connection.objects.count() == 1)


def test_a_token_that_expires_closes_its_socket(hub, gateway):
    user = hub.user()
    with time_machine.travel(timezone.now() - tokens.LIFETIME + timedelta(seconds=2)):
        url = hub.token(user)["socket_url"]
    socket = gateway.open(url)

    assert socket.next()["type"] == "ready"
    assert socket.closing() == gateway.open(url).closing() == (4401, "This token has expired.")


def test_erasing_the_user_closes_their_socket(hub, gateway):
    user = hub.user()
    socket, url = gateway.connect(user), hub.token(user)["socket_url"]

    hub.api("DELETE", f"/users/{user['id']}")

    assert socket.closing() == gateway.open(url).closing() == (4410, "This user has been erased.")


def deaf_client(hub, gateway, user):
    """Opens a socket, and then neither reads nor answers."""
    path = hub.token(user)["socket_url"].partition(str(gateway.port))[2]
    client = tcp.socket()
    client.setsockopt(tcp.SOL_SOCKET, tcp.SO_RCVBUF, 2048)
    client.connect(("127.0.0.1", gateway.port))
    client.sendall(
        f"GET {path} HTTP/1.1\r\nHost: gateway\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        f"Sec-WebSocket-Key: {'A' * 22}==\r\nSec-WebSocket-Version: 13\r\n\r\n".encode()
    )
    person = Recipient.objects.get(external_id=user["id"])
    wait_for(Connection.objects.filter(inbox_id=person.pk).exists)
    return client


def test_heartbeats_find_a_dead_connection(hub, gateway):
    gateway.stop()
    gateway.start(heartbeat=0.5)

    with deaf_client(hub, gateway, hub.user()):
        wait_for(lambda: not Connection.objects.exists(), timeout=8)


def test_a_slow_client_holds_up_nobody_and_is_dropped(hub, gateway, monkeypatch):
    monkeypatch.setattr(consumer, "SEND_TIMEOUT", 1)
    slow, quick = hub.user(), hub.user()
    socket = gateway.connect(quick)

    with deaf_client(hub, gateway, slow):
        fill(slow, 80, "x" * 100_000)
        say(hub, quick, "at once")

        assert socket.message()["body"] == "at once"
        wait_for(lambda: Connection.objects.count() == 1, timeout=15)


def test_a_sigterm_just_before_it_serves_still_stops_the_gateway(transactional_db):
    script = f"""
import signal, django
django.setup()
from django.core.management import call_command
from notifyhub.gateway.server import Gateway
serve = Gateway.serve
Gateway.serve = lambda gateway: signal.raise_signal(signal.SIGTERM) or serve(gateway)
call_command("socket", "--port={free_port()}")
"""

    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0
