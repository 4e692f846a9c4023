"""One libcurl handle, set up so that a request leaves at most once."""

import os
import socket
from contextlib import closing

import certifi
import pycurl

from notifyhub.providers.calls import Endpoint, HttpCall, HttpRequest
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.replies import Reply, clean

LARGEST_REPLY = 1024 * 1024
# A request that crosses the server's closing of an idle connection has an unknown outcome, so
# HTTP/1.1 connections are retired before the shortest common idle timeout, 5 s. HTTP/2 servers
# announce a close, and Apple asks that connections be kept.
HTTP1_IDLE_SECONDS = 4
HTTP2_IDLE_SECONDS = 3600
UNACKNOWLEDGED_MS = 20_000

STREAM_REFUSED = b" refused by server, try again on a new connection\n"

CONNECT_ERRORS = {
    pycurl.E_COULDNT_RESOLVE_HOST: "dns",
    pycurl.E_OPERATION_TIMEDOUT: "connect_timeout",
    pycurl.E_SSL_CONNECT_ERROR: "tls",
    pycurl.E_PEER_FAILED_VERIFICATION: "tls",
    pycurl.E_SSL_CACERT_BADFILE: "tls",
}


class Transfer:
    """Reused from request to request, so that most options are set once."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._header_lines: list[bytes] = []
        self._chunks: list[bytes] = []
        self._may_have_left = False
        self._http2 = endpoint.http2
        self._is_new = True
        ca_file = endpoint.ca_file or os.environ.get("SSL_CERT_FILE") or certifi.where()
        idle = HTTP2_IDLE_SECONDS if endpoint.http2 else HTTP1_IDLE_SECONDS
        self.curl = pycurl.Curl()
        for option, value in (
            (pycurl.NOSIGNAL, True),
            (pycurl.USERAGENT, "NotifyHub"),
            (pycurl.CAINFO, str(ca_file)),
            (pycurl.TIMEOUT_MS, round(endpoint.timeout * 1000)),
            (pycurl.MAXAGE_CONN, idle),
            (pycurl.MAXFILESIZE, LARGEST_REPLY),
            (pycurl.PIPEWAIT, endpoint.http2),
            (pycurl.TCP_KEEPALIVE, True),
            (pycurl.SOCKOPTFUNCTION, _notice_silent_loss),
            (pycurl.HEADERFUNCTION, self._header_lines.append),
            (pycurl.WRITEFUNCTION, self._chunks.append),
            (pycurl.PREREQFUNCTION, self._about_to_send),
            (pycurl.DEBUGFUNCTION, self._traced),
        ):
            self.curl.setopt(option, value)

    def load(self, request: HttpRequest, *, trace: bool = False) -> None:
        self.curl.setopt(pycurl.VERBOSE, trace)
        self._header_lines.clear()
        self._chunks.clear()
        self._may_have_left = False
        if self._is_new:
            self.curl.setopt(pycurl.HTTP_VERSION, self._version_for(request.url))
            self._is_new = False
        self.curl.setopt(pycurl.URL, request.url)
        self.curl.setopt(pycurl.HTTPHEADER, [*request.headers, "Expect:"])
        if request.body is None:
            self.curl.setopt(pycurl.HTTPGET, True)
        else:
            self.curl.setopt(pycurl.POSTFIELDS, request.body)

    def result(self, error: int = 0, message: str = "") -> Reply | Outcome:
        """The reply, or the outcome of getting none."""
        if not error:
            return self._reply(b"".join(self._chunks))
        if error == pycurl.E_FILESIZE_EXCEEDED:
            return self._reply(b"")
        if not self._may_have_left:
            return Outcome(Result.RETRY, CONNECT_ERRORS.get(error, "connect"), clean(message))
        if error == pycurl.E_OPERATION_TIMEDOUT:
            return Outcome(Result.UNKNOWN, "timeout", clean(message))
        return Outcome(Result.UNKNOWN, "disconnected", "The connection ended before the reply.")

    def close(self) -> None:
        self.curl.close()

    def _reply(self, body: bytes) -> Reply:
        return Reply(self.curl.getinfo(pycurl.RESPONSE_CODE), self._header_lines.copy(), body)

    def _version_for(self, url: str) -> int:
        if not self._http2:
            return pycurl.CURL_HTTP_VERSION_1_1
        if url.startswith("http:"):
            return pycurl.CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE
        return pycurl.CURL_HTTP_VERSION_2TLS

    def _about_to_send(self, *_addresses: object) -> int:
        # When a kept connection dies, libcurl sends the request again on a new one. The vendor
        # may have acted on the first copy, so the second is stopped here.
        if self._may_have_left:
            return pycurl.PREREQFUNC_ABORT
        self._may_have_left = True
        return pycurl.PREREQFUNC_OK

    def _traced(self, kind: int, text: bytes) -> None:
        # A refused HTTP/2 stream was certainly not acted on (RFC 9113, 8.7), so it may go again.
        # libcurl says so only in its trace; untraced, the outcome is unknown, which is safe.
        if kind == pycurl.INFOTYPE_TEXT and text.endswith(STREAM_REFUSED):
            self._may_have_left = False


def _notice_silent_loss(descriptor: int, _purpose: int) -> int:
    """Otherwise Linux keeps a black-holed connection, and all its streams, for 15 minutes."""
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        with socket.socket(fileno=os.dup(descriptor)) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNACKNOWLEDGED_MS)
    return 0


def fetch(request: HttpRequest) -> Reply | Outcome:
    """One blocking request that carries no message, such as a look-up."""
    with closing(Transfer(request.endpoint)) as transfer:
        transfer.load(request)
        try:
            transfer.curl.perform()
        except pycurl.error as error:
            return transfer.result(*error.args)
        return transfer.result()


def ask(call: HttpCall) -> Outcome:
    """The outcome of one such request."""
    reply = fetch(call.request)
    return call.read(reply) if isinstance(reply, Reply) else reply
