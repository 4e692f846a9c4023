import socket
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.local.sandbox import senders


@pytest.fixture(autouse=True)
def _loopback_only(monkeypatch):
    """Stops an SDK that falls back on its vendor's real host."""
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *args, **kwargs):
        assert host == "127.0.0.1", f"tried to reach {host}"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    monkeypatch.setenv("no_proxy", "*")


@dataclass
class Post:
    url: str
    headers: Message
    body: bytes


class Receiver(ThreadingHTTPServer):
    """Stands where NotifyHub would. Answers with `statuses` in turn, then 200."""

    def __init__(self, port=0, statuses=()):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts, self.fetched, self.statuses = [], [], list(statuses)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append(Post(self.server.url + self.path, self.headers, body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def do_GET(self):
        self.server.fetched.append(self.path)
        self.send_error(404)

    def log_message(self, *args):
        pass


@pytest.fixture
def receiver(sandbox):
    with Receiver() as server:
        sandbox.set_public_url(server.url)
        yield server


def _sender_fixture(name):
    @pytest.fixture(name=name)
    def sender(sandbox):
        with senders.BY_VENDOR[name](sandbox) as opened:
            yield opened

    return sender


apns, fcm, sendgrid, smtp, twilio, vonage = map(_sender_fixture, senders.BY_VENDOR)
