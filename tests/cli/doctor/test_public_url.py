import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import IPv4Address

import pytest

from notifyhub.local.ports import free_port
from tests.cli.doctor.conftest import troubles
from tests.deploy.servers import write_certificate

LOOPBACK = IPv4Address("127.0.0.1")
ON_THE_INTERNET = {"url": "https://vendor.example.com"}  # this part calls no vendor


@pytest.fixture
def check(hub, doctor, nameserver, settings):
    def check(url, *vendors):
        settings.PUBLIC_URL = url
        hub.providers(*vendors or ["sendgrid"], **dict.fromkeys(vendors, ON_THE_INTERNET))
        findings = doctor("url", "--nameserver", nameserver.address)
        return [f"{finding['level']}: {finding['detail']}" for finding in findings]

    return check


@contextmanager
def answering(status, body=b"", tls=None):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_the_sandbox_on_loopback_is_in_order(site, check, settings):
    private, here = check(settings.PUBLIC_URL)
    assert private.startswith("ok")
    assert here == f"ok: From this host, {settings.PUBLIC_URL} leads to this NotifyHub."


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "web", "web.notifyhub.svc"])
def test_a_real_vendor_cannot_reach_a_private_host(check, host):
    finding = check(f"http://{host}:{free_port()}", "twilio")[0]
    assert finding.startswith("failed")
    assert "twilio cannot post receipts" in finding


def test_a_relay_needs_it_only_for_links(hub, doctor, settings):
    settings.PUBLIC_URL = "http://web"
    hub.providers("smtp", smtp={"url": "smtp+tls://relay.example.com"})
    assert troubles(doctor("url"))["public URL"].startswith("warning")


@pytest.mark.parametrize("url", ["notify.example.com", "ftp://web", "http://web:x", "http://[", ""])
def test_what_is_no_url(check, url):
    assert check(url) == ["failed: It is not like https://notify.example.com."]


def test_a_name_that_does_not_resolve(check):
    url = "https://notify.example.com"
    assert check(url, "twilio") == ["failed: notify.example.com does not resolve."]
    assert check(url) == ["warning: notify.example.com does not resolve."]


def test_plain_http_a_private_address_and_where_it_leads(site, check, nameserver):
    nameserver.zone["notify.example.com"] = LOOPBACK
    plain, private, here = check(f"http://notify.example.com:{site.server_port}", "twilio")

    assert plain.startswith("warning: It is plain http")
    assert private == "failed: notify.example.com resolves to 127.0.0.1, which is private."
    assert here.endswith("leads to this NotifyHub.")


@pytest.mark.parametrize(("vendor", "level"), [("twilio", "failed"), ("sendgrid", "warning")])
def test_an_underscore_stops_twilio(check, vendor, level):
    finding = check("https://notify_hub.example.com", vendor)[0]
    assert finding.startswith(f"{level}: Its host has an underscore")


@pytest.mark.parametrize(
    ("status", "body", "level", "words"),
    [
        (200, b'{"status": "ok", "proof": "00"}', "failed", "another NotifyHub"),
        (200, b"Welcome", "warning", "not as NotifyHub does"),
        (301, b"", "failed", "answers 301"),
    ],
)
def test_something_else_answers_there(check, status, body, level, words):
    with answering(status, body) as port:
        finding = check(f"http://127.0.0.1:{port}", "twilio")[-1]
    assert finding.startswith(level)
    assert words in finding


def test_a_certificate_that_no_vendor_would_trust(check, tmp_path):
    files = tmp_path / "certificate.pem", tmp_path / "key.pem"
    write_certificate(*files)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*files)
    with answering(200, tls=tls) as port:
        finding = check(f"https://127.0.0.1:{port}", "twilio")[-1]
    assert finding.startswith("failed: Its TLS is refused")
