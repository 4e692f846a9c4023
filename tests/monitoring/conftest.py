import json
import threading
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import time_machine
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from notifyhub.monitoring import aggregation
from notifyhub.monitoring.config import PREFIX, read_config
from notifyhub.monitoring.tasks import heartbeat
from notifyhub.monitoring.watcher import Watcher

SECRET = "whsec_" + "c2lnbmluZy1rZXktZm9yLXRlc3RzLW9ubHkh"


class Receiver(ThreadingHTTPServer):
    """Someone's webhook. It keeps every request, and answers with `status`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/in/hidden-path"
        self.status = 200
        self.requests = []
        self.on_request = lambda: None

    def taken(self):
        return [json.loads(body) for status, _, body in self.requests if status == 200]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.requests.append((self.server.status, dict(self.headers), body))
        self.server.on_request()
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiving():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


class Watching:
    def __init__(self, receiver, clock):
        self.receiver, self.clock, self.watcher = receiver, clock, Watcher()
        self.configure()

    def configure(self, **variables):
        given = {"webhook_url": self.receiver.url, "webhook_secret": SECRET} | variables
        self.config = read_config({PREFIX + k.upper(): str(v) for k, v in given.items()})

    def after(self, seconds, beat=True):
        """Look once, this much later, and return all that the webhook has been told."""
        self.clock.shift(timedelta(seconds=seconds))
        if beat:
            heartbeat()
        self.watcher.look(self.config)
        self.watcher.report_database(self.config)
        return self.told()

    def told(self):
        events = [event for event in self.receiver.taken() if "type" in event]
        return [
            (event["type"].removeprefix("alert."), event["data"]["kind"], event["data"]["subject"])
            for event in events
        ]


@pytest.fixture
def watching(hub, receiver):
    with time_machine.travel(timezone.now()) as clock:
        yield Watching(receiver, clock)


@pytest.fixture
def metric(hub):
    """The sum of the samples of this name that have these labels."""

    def metric(name, /, **labels):
        text = hub.client.get("/metrics", headers={"Authorization": f"Bearer {hub.key}"}).text
        samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
        return sum(
            sample.value
            for sample in samples
            if sample.name == f"notifyhub_{name}" and labels.items() <= sample.labels.items()
        )

    return metric


def sum_up_all(later=timedelta()):
    aggregation.sum_up(timezone.now() + later)
