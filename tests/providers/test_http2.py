"""Stream limits, refused streams and GOAWAY. What arrived is always counted by the server."""

import math
import socket
import threading
import time
from collections import Counter
from contextlib import closing

import pytest
from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.settings import SettingCodes, Settings
from hyperframe.frame import GoAwayFrame, SettingsFrame

from notifyhub.local.ports import free_port
from notifyhub.providers.calls import NOT_STARTED, Endpoint, HttpCall, HttpRequest
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.transport import Transport
from tests.providers.nginx import running_nginx
from tests.providers.servers import private_authority, requests_on, response, serving
from tests.support.waiting import wait_for

TIMEOUT = 60


class Client:
    def __init__(self, transport, url, ca_file=None):
        self.transport, self.url = transport, url
        self.endpoint = Endpoint(TIMEOUT, 500, http2=True, ca_file=ca_file)
        self.paths, self.outcomes = [], {}

    def start(self, count, deadline=math.inf):
        for _ in range(count):
            self.paths.append(path := f"/{len(self.paths)}")
            request = HttpRequest(self.endpoint, self.url + path, (), b"x" * 300)
            call = HttpCall(request, lambda reply: Outcome(Result.ACCEPTED, str(reply.status)))
            self.transport.start(path, call, deadline)

    def work_until(self, condition):
        give_up = time.monotonic() + TIMEOUT / 2
        while not condition():
            assert time.monotonic() < give_up, self.codes()
            self.outcomes.update(self.transport.collect(0.01))

    def send(self, count, but=0):
        self.start(count)
        self.work_until(lambda: len(self.transport) <= but)

    def codes(self):
        return Counter(outcome.code for outcome in self.outcomes.values())


@pytest.fixture
def connect():
    with closing(Transport()) as transport:
        yield lambda *where: Client(transport, *where)


@pytest.fixture
def patient(monkeypatch):
    """On a busy machine, a first reply may be slow enough for a second connection to be tried."""
    monkeypatch.setattr("notifyhub.providers.streams.AFTER_UNANSWERED", TIMEOUT)


def assert_each_arrived_once(client, arrivals):
    assert client.codes() == {"200": len(client.paths)}
    assert Counter(path for _, path in arrivals) == Counter(client.paths)


def test_nginx_gets_full_windows_on_one_connection(connect, tmp_path, patient):
    with running_nginx(tmp_path) as nginx:
        client = connect(nginx.url, nginx.ca_file)
        client.send(500)
        client.send(500)
        arrivals = nginx.arrivals()
    assert_each_arrived_once(client, arrivals)
    assert len({connection for connection, _ in arrivals}) == 1


@pytest.mark.parametrize("streams", [1, 10, 100])
def test_a_low_stream_limit_loses_and_repeats_nothing(connect, tmp_path, streams):
    with running_nginx(tmp_path, streams=streams, delay=1) as nginx:
        client = connect(nginx.url, nginx.ca_file)
        client.send(500)
        client.send(500)
        assert_each_arrived_once(client, nginx.arrivals())


def test_a_slow_server_with_few_streams_gets_more_connections(connect, tmp_path):
    with running_nginx(tmp_path, streams=10, delay=100) as nginx:
        client = connect(nginx.url, nginx.ca_file)
        client.send(200)
        arrivals = nginx.arrivals()
    assert_each_arrived_once(client, arrivals)
    assert 1 < len({connection for connection, _ in arrivals}) <= 20


@pytest.mark.parametrize(("streams", "requests"), [(1000, 700), (1000, 100), (100, 150), (10, 35)])
def test_streams_above_a_goaway_are_sent_again(connect, tmp_path, streams, requests):
    with running_nginx(tmp_path, streams=streams, requests=requests) as nginx:
        client = connect(nginx.url, nginx.ca_file)
        client.send(5)
        client.send(1000)
        arrivals = nginx.arrivals()
    assert_each_arrived_once(client, arrivals)
    assert len({connection for connection, _ in arrivals}) > 1000 // requests


def test_a_goaway_on_a_connection_that_has_just_gone_idle_loses_nothing(connect, tmp_path):
    with running_nginx(tmp_path, idle=50) as nginx:
        client = connect(nginx.url, nginx.ca_file)
        for _ in range(4):
            client.send(50)
            time.sleep(0.2)  # long enough for nginx to close, too short for libcurl to check
        assert_each_arrived_once(client, nginx.arrivals())


def test_a_reload_under_load_loses_and_repeats_nothing(connect, tmp_path):
    log = tmp_path / "arrivals.log"
    with running_nginx(tmp_path, delay=20) as nginx:
        client = connect(nginx.url, nginx.ca_file)
        client.send(500, but=250)
        nginx.reload()
        while len(set(log.read_text().split()[::2])) < 2:
            client.send(250, but=250)
        client.send(0)
        assert_each_arrived_once(client, nginx.arrivals())


def test_replies_are_collected_though_no_socket_says_that_it_is_ready(
    connect, tmp_path, monkeypatch
):
    with running_nginx(tmp_path, delay=20) as nginx:
        client = connect(nginx.url, nginx.ca_file)
        client.send(1)
        monkeypatch.setattr("notifyhub.providers.multi.ready", lambda watched, timeout: [])
        client.send(5)
        assert_each_arrived_once(client, nginx.arrivals())


class OneStreamAtFirst:
    """Like Apple's server: one stream until a request is accepted, and 1,000 from then on.

    `verdict(path)` gives a status, `hang`, `refuse`, `go_away` or `drop`.
    """

    def __init__(self, verdict=lambda path: 200):
        self.verdict = verdict
        self.connections, self.arrivals, self.over_the_limit = [], [], []

    def __call__(self, connection):
        self.connections.append(connection)
        number = len(self.connections)
        h2 = H2Connection(H2Configuration(client_side=False, header_encoding="ascii"))
        # h2 would end the connection for a stream too many, so it is not told of the limit.
        h2.local_settings = Settings(client=False)
        h2.initiate_connection()
        connection.sendall(h2.data_to_send() + stream_limit(limit := 1))
        paths = {}
        while data := connection.recv(65536):
            whole = []
            for event in h2.receive_data(data):
                if isinstance(event, events.RequestReceived):
                    path = dict(event.headers)[":path"]
                    if len(paths) < limit:
                        paths[event.stream_id] = path
                    else:
                        self.over_the_limit.append(path)
                        h2.reset_stream(event.stream_id, ErrorCodes.REFUSED_STREAM)
                elif isinstance(event, events.DataReceived):
                    h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                elif isinstance(event, events.StreamEnded) and event.stream_id in paths:
                    whole.append(event.stream_id)
            for stream in whole:
                verdict = self.verdict(paths[stream])
                if verdict == "refuse":
                    del paths[stream]
                    h2.reset_stream(stream, ErrorCodes.REFUSED_STREAM)
                    continue
                self.arrivals.append((number, paths[stream]))
                if verdict == "drop":
                    return
                if verdict == "go_away":
                    goodbye = GoAwayFrame(last_stream_id=stream).serialize()
                    connection.sendall(h2.data_to_send() + goodbye)
                    connection.shutdown(socket.SHUT_WR)
                    while connection.recv(65536):
                        pass
                    return
                if verdict == 200 and limit == 1:
                    connection.sendall(h2.data_to_send() + stream_limit(limit := 1000))
                if verdict != "hang":
                    del paths[stream]
                    h2.send_headers(stream, [(":status", str(verdict))], end_stream=True)
            connection.sendall(h2.data_to_send())


def stream_limit(streams):
    return SettingsFrame(settings={SettingCodes.MAX_CONCURRENT_STREAMS: streams}).serialize()


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_burst_takes_one_connection_cold_warm_and_after_a_reconnect(
    connect, tmp_path, patient, scheme
):
    context, ca_file = private_authority(tmp_path)
    context.set_alpn_protocols(["h2"])
    server = OneStreamAtFirst()
    with serving(server, context if scheme == "https" else None) as port:
        client = connect(f"{scheme}://127.0.0.1:{port}", ca_file)
        for _ in range(2):
            client.send(500)
            client.send(500)
            server.connections[-1].shutdown(socket.SHUT_RDWR)
    assert_each_arrived_once(client, server.arrivals)
    assert Counter(connection for connection, _ in server.arrivals) == {1: 1000, 2: 1000}
    assert (len(server.connections), server.over_the_limit) == (2, [])


def test_only_the_unanswered_stream_below_a_goaway_is_unknown(connect, patient):
    server = OneStreamAtFirst(lambda path: "go_away" if path == "/100" else 200)
    with serving(server) as port:
        client = connect(f"http://127.0.0.1:{port}")
        client.send(10)
        client.send(500)
    assert client.outcomes["/100"].result is Result.UNKNOWN
    assert client.codes() == {"200": 509, "disconnected": 1}
    assert Counter(path for _, path in server.arrivals) == Counter(client.paths)
    assert (len(server.connections), server.over_the_limit) == (2, [])


def test_nothing_is_sent_again_when_a_busy_connection_dies_without_a_word(connect):
    server = OneStreamAtFirst(lambda path: "drop" if path == "/100" else 200)
    with serving(server) as port:
        client = connect(f"http://127.0.0.1:{port}")
        client.send(10)
        client.send(500)
        client.send(10)
    assert client.outcomes["/100"].result is Result.UNKNOWN
    assert {client.outcomes[path].code for path in client.paths[-10:]} == {"200"}
    assert set(Counter(path for _, path in server.arrivals).values()) == {1}


@pytest.mark.parametrize(
    ("verdict", "codes"), [("hang", {}), (400, {"400": 1}), ("drop", {"disconnected": 1})]
)
def test_a_first_request_that_goes_wrong_holds_up_no_other(connect, verdict, codes):
    server = OneStreamAtFirst(lambda path: verdict if path == "/0" else 200)
    with serving(server) as port:
        client = connect(f"http://127.0.0.1:{port}")
        client.send(500, but=verdict == "hang")
    assert client.codes() == {"200": 499, **codes}
    assert (len(server.arrivals), server.over_the_limit) == (500, [])


def test_a_handshake_that_hangs_holds_up_no_other(connect, tmp_path):
    context, ca_file = private_authority(tmp_path)
    context.set_alpn_protocols(["h2"])
    server, first = OneStreamAtFirst(), threading.Lock()

    def talk(connection):
        if first.acquire(blocking=False):
            while connection.recv(65536):
                pass
            return
        with context.wrap_socket(connection, server_side=True) as secured:
            server(secured)

    with serving(talk) as port:
        client = connect(f"https://127.0.0.1:{port}", ca_file)
        client.send(100, but=1)
    assert client.codes() == {"200": 99}


def test_a_refused_key_does_not_open_a_connection_for_each_request(connect):
    server = OneStreamAtFirst(lambda path: 403)
    with serving(server) as port:
        client = connect(f"http://127.0.0.1:{port}")
        client.send(500)
    assert client.codes() == {"403": 500}
    assert server.over_the_limit == []
    assert len(server.connections) < 100


def test_a_server_that_refuses_every_stream_is_given_up_on(connect, patient):
    server = OneStreamAtFirst(lambda path: "refuse")
    with serving(server) as port:
        client = connect(f"http://127.0.0.1:{port}")
        client.send(500)
    assert {(o.result, o.code) for o in client.outcomes.values()} == {("retry", "no_stream")}
    assert len(server.connections) == 3


def test_every_call_learns_that_the_server_is_down(connect):
    client = connect(f"http://127.0.0.1:{free_port()}")
    client.send(500)
    assert client.codes() == {"connect": 500}


def test_a_refused_stream_is_not_sent_again_after_its_time(connect):
    too_late = threading.Event()
    server = OneStreamAtFirst(lambda path: too_late.wait() and "refuse")
    with serving(server) as port:
        client = connect(f"http://127.0.0.1:{port}")
        start_by = time.monotonic() + 0.5
        client.start(1, start_by + TIMEOUT)
        client.work_until(lambda: time.monotonic() > start_by)
        too_late.set()
        client.send(0)
    assert client.outcomes == {"/0": NOT_STARTED}
    assert len(server.connections) <= 1


def test_a_server_that_chooses_http1_gets_a_connection_for_each_request(connect, tmp_path, patient):
    context, ca_file = private_authority(tmp_path)
    arrived = []

    def talk(connection):
        for body in requests_on(connection):
            arrived.append(body)
            wait_for(lambda: len(arrived) in (1, 21))
            connection.sendall(response())

    with serving(talk, context) as port:
        client = connect(f"https://127.0.0.1:{port}", ca_file)
        client.send(21)
    assert client.codes() == {"200": 21}
