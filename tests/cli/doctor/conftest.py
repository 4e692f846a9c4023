import json
import socketserver
import threading
from ipaddress import IPv4Address
from wsgiref.simple_server import WSGIRequestHandler, make_server

import dns.message
import dns.rcode
import dns.rrset
import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection

from tests.cli.conftest import run  # noqa: F401


class NameServer(socketserver.UDPServer):
    """`zone` maps a name to its TXT records, an IP address, a CNAME or a failure's code."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.zone = {}

    def finish_request(self, request, client):
        query = dns.message.from_wire(request[0])
        reply = dns.message.make_response(query)
        name = query.question[0].name.to_text(omit_final_dot=True)
        while isinstance(entry := self.zone.get(name), str):
            reply.answer.append(dns.rrset.from_text(f"{name}.", 60, "IN", "CNAME", f"{entry}."))
            name = entry
        if isinstance(entry, IPv4Address):
            reply.answer.append(dns.rrset.from_text(f"{name}.", 60, "IN", "A", str(entry)))
        elif not isinstance(entry, list):
            reply.set_rcode(entry or dns.rcode.NXDOMAIN)
        elif entry:
            reply.answer.append(dns.rrset.from_text(f"{name}.", 60, "IN", "TXT", *map(_txt, entry)))
        self.socket.sendto(reply.to_wire(max_size=4096), client)


def _txt(text):
    return " ".join(f'"{text[start : start + 255]}"' for start in range(0, len(text), 255))


@pytest.fixture
def nameserver():
    with NameServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def doctor(run):  # noqa: F811
    """Runs the command, and returns what it found."""

    def doctor(*arguments):
        ran = run("doctor", "--json", *arguments)
        findings = [json.loads(line) for line in ran.out.splitlines()]
        assert ran.code == any(finding["level"] == "failed" for finding in findings)
        assert all(bool(finding["fix"]) == (finding["level"] != "ok") for finding in findings)
        return findings

    return doctor


def troubles(findings):
    return {
        finding["subject"]: f"{finding['level']}: {finding['detail']} {finding['fix']}"
        for finding in findings
        if finding["level"] != "ok"
    }


@pytest.fixture
def site(hub, settings):
    """The web application on loopback, at the public URL, with the sandbox posting to it."""

    def application(environ, start_response):
        try:
            return WSGIHandler()(environ, start_response)
        finally:
            connection.close()

    with make_server("127.0.0.1", 0, application, handler_class=QuietHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.PUBLIC_URL = f"http://127.0.0.1:{server.server_port}"
        hub.sandbox.set_public_url(settings.PUBLIC_URL)
        yield server
        hub.sandbox.reset()
        server.shutdown()


class QuietHandler(WSGIRequestHandler):
    def log_message(self, *_):
        pass
