"""One signed request to a webhook's endpoint."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pycurl
from standardwebhooks import Webhook

from notifyhub.callbacks.address_guard import is_allowed
from notifyhub.callbacks.models import OutboxEntry
from notifyhub.callbacks.outbox import body_of
from notifyhub.core.certificates import default_ca_file

TIMEOUT = 10.0
LARGEST_REPLY = 64 * 1024
ERRORS = {
    pycurl.E_COULDNT_RESOLVE_HOST: "dns",
    pycurl.E_COULDNT_CONNECT: "connect",
    pycurl.E_URL_MALFORMAT: "connect",
    pycurl.E_OPERATION_TIMEDOUT: "timeout",
    pycurl.E_SSL_CONNECT_ERROR: "tls",
    pycurl.E_PEER_FAILED_VERIFICATION: "tls",
    pycurl.E_SSL_CACERT_BADFILE: "tls",
}


@dataclass(frozen=True, slots=True)
class Answer:
    entry: OutboxEntry
    error: str = ""  # empty if the endpoint took it
    retry_after: int = 0


class Post:
    """Only the status of the reply is read, so a webhook cannot be used to fetch anything."""

    def __init__(self, entry: OutboxEntry, url: str, secrets: Sequence[str], now: datetime) -> None:
        self.entry = entry
        self._refused = False
        self._received = 0
        body = body_of(entry)
        self.curl = pycurl.Curl()
        for option, value in (
            (pycurl.URL, url),
            (pycurl.POSTFIELDS, body),
            (pycurl.HTTPHEADER, _headers(str(entry.id), body, secrets, now)),
            (pycurl.USERAGENT, "NotifyHub"),
            (pycurl.NOSIGNAL, True),
            (pycurl.TIMEOUT_MS, round(TIMEOUT * 1000)),
            (pycurl.CAINFO, default_ca_file()),
            (pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS),
            (pycurl.FOLLOWLOCATION, False),
            (pycurl.PROXY, ""),  # with a proxy, the guard would check only the proxy's address
            (pycurl.OPENSOCKETFUNCTION, self._open_socket),
            (pycurl.WRITEFUNCTION, self._discard),
        ):
            self.curl.setopt(option, value)

    def answer(self, error: int = 0) -> Answer:
        status = self.curl.getinfo(pycurl.RESPONSE_CODE)
        if 200 <= status < 300:  # whatever became of the body
            return Answer(self.entry)
        if status >= 300:
            return Answer(self.entry, f"http_{status}", self.curl.getinfo(pycurl.RETRY_AFTER))
        if self._refused and error == pycurl.E_COULDNT_CONNECT:
            return Answer(self.entry, "private_address")
        return Answer(self.entry, ERRORS.get(error, "disconnected"))

    def _open_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        """libcurl asks for each address that it is about to connect to, after resolving."""
        if not is_allowed(address.addr[0]):
            self._refused = True
            return pycurl.SOCKET_BAD
        try:
            return socket.socket(address.family, address.socktype, address.protocol)
        except OSError:  # such as IPv6 on a host without it
            return pycurl.SOCKET_BAD

    def _discard(self, chunk: bytes) -> int:
        self._received += len(chunk)
        return len(chunk) if self._received <= LARGEST_REPLY else 0  # 0 ends the transfer


def _headers(id: str, body: bytes, secrets: Sequence[str], now: datetime) -> list[str]:
    signatures = (Webhook(secret).sign(id, now, body.decode()) for secret in secrets)
    return [
        "Content-Type: application/json",
        f"webhook-id: {id}",
        f"webhook-timestamp: {int(now.timestamp())}",
        f"webhook-signature: {' '.join(signatures)}",
        "Expect:",
    ]
