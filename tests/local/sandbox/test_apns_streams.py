"""The sandbox's HTTP/2 limits, seen by a client that ignores them."""

import json
import socket
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from h2 import events
from h2.connection import H2Connection
from h2.errors import ErrorCodes


class RawClient:
    def __init__(self, apns):
        self.apns, self.h2, self.seen = apns, H2Connection(), []
        url = urlsplit(apns.options["url"])
        self.socket = socket.create_connection((url.hostname, url.port), timeout=10)
        self.h2.initiate_connection()

    def close(self):
        self.socket.close()

    @property
    def limit(self):
        return self.h2.remote_settings.max_concurrent_streams

    def post(self, count=1, token=None):
        for _ in range(count):
            stream = self.h2.get_next_available_stream_id()
            headers = {
                ":method": "POST",
                ":scheme": "http",
                ":authority": "127.0.0.1",
                ":path": "/3/device/ab12",
                "authorization": f"bearer {token or self.apns.token}",
                "apns-topic": self.apns.options["topic"],
            }
            self.h2.send_headers(stream, list(headers.items()))
            self.h2.send_data(stream, b'{"aps": {"alert": "Hi"}}', end_stream=True)
        self.socket.sendall(self.h2.data_to_send())

    def wait_for(self, kind, count=1):
        while len(found := [event for event in self.seen if isinstance(event, kind)]) < count:
            data = self.socket.recv(65536)
            assert data, "the connection was closed"
            self.seen += self.h2.receive_data(data)
        return found


@pytest.fixture
def raw(apns):
    with closing(RawClient(apns)) as client:
        yield client


def test_one_stream_is_allowed_until_a_valid_token_is_posted(raw):
    raw.post(token="nonsense")
    raw.wait_for(events.StreamEnded)
    assert raw.limit == 1

    raw.post()
    raw.wait_for(events.StreamEnded, 2)
    assert raw.limit == 1000


def test_streams_over_the_limit_are_refused_unread(sandbox, raw):
    raw.post(5)

    refused = raw.wait_for(events.StreamReset, 4)
    assert {event.error_code for event in refused} == {ErrorCodes.REFUSED_STREAM}
    assert [event.stream_id for event in raw.wait_for(events.StreamEnded)] == [1]
    assert len(sandbox.requests()) == 1


@pytest.mark.parametrize("reason", ["Shutdown", "IdleTimeout"])
def test_a_connection_ends_with_a_goaway_that_gives_the_reason(sandbox, raw, reason):
    sandbox.fail("apns", error=reason)
    raw.post()

    [goodbye] = raw.wait_for(events.ConnectionTerminated)
    assert (goodbye.last_stream_id, json.loads(goodbye.additional_data)) == (1, {"reason": reason})
