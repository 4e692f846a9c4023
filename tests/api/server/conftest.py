"""The `serve` fixture: the real `notifyhub serve`, on the `hub`'s database."""

import json
import os
import socket
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPResponse
from itertools import count

import psutil
import psycopg2
import pytest
from django.db import connection

from notifyhub.local.ports import HOST, free_port, is_listening
from tests.console.conftest import log_in, staff  # noqa: F401
from tests.support.processes import running
from tests.support.servers import POSTGRES
from tests.support.waiting import wait_for

TIMEOUT = 60  # seconds
_numbers = count()


def notification(type="alert", **fields):
    key = f"served-{next(_numbers)}"
    return {"type": type, "idempotency_key": key, "to": {"email": "a@example.com"}} | fields


def answer(sock):
    response = HTTPResponse(sock)
    response.begin()
    return response


def is_closed(sock):
    """Reads until the server has closed it."""
    try:
        while sock.recv(1 << 20):
            pass
    except ConnectionError:
        pass
    return True


class Served:
    def __init__(self, port, process, key, cleanup):
        self.port, self.process, self.key, self._cleanup = port, process, key, cleanup

    def open(self, sent=b"", window=None):
        sock = self._cleanup.enter_context(socket.socket())
        if window:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, window)
        sock.settimeout(TIMEOUT)
        sock.connect((HOST, self.port))
        sock.sendall(sent)
        return sock

    def head(self, method, path, *headers, key=None):
        lines = [f"{method} {path} HTTP/1.1", "Host: hub", *headers]
        return "\r\n".join([*lines, f"Authorization: Bearer {key or self.key}", "", ""]).encode()

    def start(self, method, path, body, key=None):
        """Sends a whole request to the API, and leaves its answer to be read."""
        content = json.dumps(body).encode()
        headers = ("Content-Type: application/json", f"Content-Length: {len(content)}")
        return self.open(self.head(method, f"/api/v1{path}", *headers, key=key) + content)

    def call(self, method, path, body=None, **headers):
        http = self._cleanup.enter_context(closing(HTTPConnection(HOST, self.port, TIMEOUT)))
        http.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        return http.getresponse()

    def assert_answers(self):
        assert self.call("GET", "/healthz").status == 200
        assert answer(self.start("POST", "/notifications", notification())).status == 202

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def holds(self, sock):
        port = sock.getsockname()[1]
        held = [each for worker in self.workers() for each in worker.net_connections()]
        return any(each.raddr and each.raddr.port == port for each in held)


@pytest.fixture
def serve(hub, settings, tmp_path):
    with ExitStack() as cleanup:

        def serve(*options, preexec_fn=None, **variables):
            port = free_port()
            env = {name: os.environ[name] for name in ("REDIS_URL", "NOTIFYHUB_SECRET_KEY")} | {
                "DATABASE_URL": _database_url(),
                "NOTIFYHUB_PROVIDERS": settings.PROVIDERS_FILE,
                # Longer than any test, so that none passes because a stalled client timed out.
                "NOTIFYHUB_WEB_TIMEOUT": "600",
            }
            log = cleanup.enter_context((tmp_path / "serve.log").open("w"))
            command = ("serve", f"--port={port}", *options)
            process = cleanup.enter_context(
                running(*command, env=env | variables, stderr=log, preexec_fn=preexec_fn)
            )
            wait_for(lambda: is_listening(port), timeout=120, what="the server")
            served = Served(port, process, hub.key, cleanup)
            assert served.call("GET", "/readyz").status == 200
            return served

        yield serve
    assert "Traceback" not in (log := (tmp_path / "serve.log").read_text()), log
    assert '"exception"' not in log, log


@contextmanager
def locked(table):
    """Whatever uses this table stays on its thread. Yields a count of the threads that do."""

    def blocked():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = %s::regclass",
                [table],
            )
            return cursor.fetchone()[0]

    with closing(psycopg2.connect(_database_url())) as blocker:
        blocker.cursor().execute(f"LOCK TABLE {table}")
        yield blocked


def _database_url():
    return f"{POSTGRES.url.rpartition('/')[0]}/{connection.settings_dict['NAME']}"
