"""A cleartext HTTP/2 server connection, with the control over closing that faults need."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import cast

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import ProtocolError
from h2.settings import SettingCodes
from hyperframe.frame import GoAwayFrame

from notifyhub.local.sandbox.service import Reply

_MAX_STREAMS = 1000
_UNLIMITED = 2**31 - 1
_LINGER = 5.0  # closing with requests unread would reset the connection, and lose the GOAWAY
_MAX_BODY = 65_536  # far past any APNs limit; the rest of a longer body is not kept


@dataclass
class Stream:
    headers: list[tuple[str, str]]
    body: bytearray = field(default_factory=bytearray)


Handler = Callable[[Stream, int], Awaitable[Reply | None]]


class Http2Connection(asyncio.Protocol):
    """Gives each request, with the caller's port, to the handler. None closes the connection.

    It allows one stream until `allow_streams` is called.
    """

    def __init__(self, handler: Handler, open_connections: set["Http2Connection"]) -> None:
        self._handler = handler
        self._open_connections = open_connections
        self._h2 = H2Connection(H2Configuration(client_side=False, header_encoding="latin-1"))
        self._incoming: dict[int, Stream] = {}
        self._outgoing: dict[int, bytes] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._flush_due = False
        self._stream_limit = 1
        self._unanswered: set[int] = set()
        self._last_stream = 0
        self._going_away = self._has_ended = False
        self._goodbye = b""

    @property
    def idle(self) -> bool:
        return not (self._unanswered or self._going_away)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._port: int = transport.get_extra_info("peername")[1]
        self._open_connections.add(self)
        self._set_h2_limit(self._stream_limit)
        del self._h2.local_settings[SettingCodes.ENABLE_CONNECT_PROTOCOL]
        self._h2.initiate_connection()
        self._set_h2_limit(_UNLIMITED)  # h2 would end the connection, not refuse the stream
        self._flush()

    def connection_lost(self, exc: Exception | None) -> None:
        self._open_connections.discard(self)

    def data_received(self, data: bytes) -> None:
        if self._has_ended:
            return
        try:
            for event in self._h2.receive_data(data):
                self._on_event(event)
        except ProtocolError:
            self._close()
        self._flush()

    def allow_streams(self) -> None:
        if self._stream_limit == 1 and not self._going_away:
            self._stream_limit = _MAX_STREAMS
            with contextlib.suppress(ProtocolError):  # the caller has gone
                self._h2.update_settings({SettingCodes.MAX_CONCURRENT_STREAMS: _MAX_STREAMS})
            self._flush_soon()

    def go_away(self, debug_data: bytes) -> None:
        """Streams that are open get their answers, and later ones are ignored."""
        if not self._going_away:
            self._going_away = True
            # After a GOAWAY of its own, h2 would send no answers.
            frame = GoAwayFrame(last_stream_id=self._last_stream, additional_data=debug_data)
            self._goodbye = frame.serialize()
            self._flush_soon()

    def _on_event(self, event: events.Event) -> None:
        match event:
            case events.RequestReceived():
                self._open(event.stream_id, cast(list[tuple[str, str]], event.headers))
            case events.DataReceived():
                if stream := self._incoming.get(event.stream_id):
                    stream.body += event.data[: _MAX_BODY - len(stream.body)]
                self._h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            case events.StreamEnded() if event.stream_id in self._incoming:
                stream = self._incoming.pop(event.stream_id)
                task = asyncio.create_task(self._serve(event.stream_id, stream))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
            case events.StreamReset():
                self._incoming.pop(event.stream_id, None)
                self._outgoing.pop(event.stream_id, None)
                self._unanswered.discard(event.stream_id)
            case events.WindowUpdated():
                for stream_id in list(self._outgoing):
                    self._send_body(stream_id, self._outgoing.pop(stream_id))
            case events.ConnectionTerminated():
                self._close()

    def _open(self, stream_id: int, headers: list[tuple[str, str]]) -> None:
        if self._going_away:
            return
        if len(self._unanswered) >= self._stream_limit:
            with contextlib.suppress(ProtocolError):  # the caller has reset it already
                self._h2.reset_stream(stream_id, ErrorCodes.REFUSED_STREAM)
            return
        self._incoming[stream_id] = Stream(headers)
        self._unanswered.add(stream_id)
        self._last_stream = stream_id

    def _set_h2_limit(self, streams: int) -> None:
        self._h2.local_settings.max_concurrent_streams = streams
        self._h2.local_settings.acknowledge()

    async def _serve(self, stream_id: int, stream: Stream) -> None:
        reply = await self._handler(stream, self._port)
        if reply is None:
            self._close()
            return
        with contextlib.suppress(ProtocolError):  # the caller has given up on the stream
            headers = [(":status", str(reply.status)), *reply.headers.items()]
            self._h2.send_headers(stream_id, headers, end_stream=not reply.body)
            self._send_body(stream_id, reply.body)
        self._unanswered.discard(stream_id)
        self._flush_soon()

    def _flush_soon(self) -> None:
        if not self._flush_due:  # one write for all the replies of this turn of the loop
            self._flush_due = True
            asyncio.get_running_loop().call_soon(self._flush)

    def _send_body(self, stream_id: int, body: bytes) -> None:
        while body:
            window = self._h2.local_flow_control_window(stream_id)
            room = min(window, self._h2.max_outbound_frame_size)
            if room <= 0:
                self._outgoing[stream_id] = body
                return
            self._h2.send_data(stream_id, body[:room], end_stream=len(body) <= room)
            body = body[room:]

    def _flush(self) -> None:
        self._flush_due = False
        data, self._goodbye = self._h2.data_to_send() + self._goodbye, b""
        if self._has_ended or self._transport.is_closing():
            return
        self._transport.write(data)
        if self._going_away and not self._unanswered:
            self._has_ended = True
            with contextlib.suppress(OSError):  # the caller has gone
                self._transport.write_eof()
            asyncio.get_running_loop().call_later(_LINGER, self._transport.close)

    def _close(self) -> None:
        self._flush()
        self._transport.close()
