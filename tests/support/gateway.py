"""The `gateway` fixture: the real socket server in a thread, on the `hub`'s database."""

import asyncio
import json
from contextlib import ExitStack
from threading import Thread

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from notifyhub.local.ports import free_port
from tests.support.waiting import wait_for


class Socket:
    def __init__(self, connection):
        self.connection = connection

    def next(self, type=None):
        """The next frame, or the next of this type."""
        while True:
            frame = json.loads(self.connection.recv(timeout=20))
            if type in (None, frame["type"]):
                return frame

    def message(self):
        return self.next("message")["message"]

    def send(self, **frame):
        self.connection.send(json.dumps(frame))

    def ack(self, message):
        """Returns once it is recorded, since a socket's frames are handled in order."""
        self.send(type="ack", id=message["id"])
        self.send(type="ping")
        self.next("pong")

    def closing(self):
        with pytest.raises(ConnectionClosed) as closed:
            self.next("no frame has this type")
        return closed.value.rcvd.code, closed.value.rcvd.reason


class RunningGateway:
    def __init__(self, hub, cleanup):
        self.port, self._hub, self._cleanup = free_port(), hub, cleanup
        self.url = f"ws://127.0.0.1:{self.port}/socket"

    def start(self, **options):
        from notifyhub.gateway.server import Gateway

        gateway = Gateway("127.0.0.1", self.port, **options)
        self._server = gateway.server
        self._thread = Thread(target=lambda: asyncio.run(gateway.serve()))
        self._thread.start()
        wait_for(lambda: self._server.started, what="the gateway")

    def stop(self):
        self._server.should_exit = True
        self._thread.join()

    def open(self, url, **options):
        return Socket(self._cleanup.enter_context(connect(url, proxy=None, **options)))

    def connect(self, user, app=None, after=0, tenant=None):
        """Returns once the user counts as online."""
        socket = self.open(f"{self._hub.token(user, app, tenant)['socket_url']}&after={after}")
        socket.ready = socket.next()
        assert socket.ready["type"] == "ready"
        return socket


@pytest.fixture
def gateway(hub, settings):
    with ExitStack() as cleanup:
        running = RunningGateway(hub, cleanup)
        settings.SOCKET_URL = running.url
        running.start()
        cleanup.callback(running.stop)
        yield running
