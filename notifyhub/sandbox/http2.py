"""A cleartext HTTP/2 server connection, with the control over closing that faults need."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import cast

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import ProtocolError
from h2.settings import SettingCodes

from notifyhub.sandbox.service import Reply

_MAX_STREAMS = 1000
_MAX_BODY = 65_536  # far past any APNs limit; the rest of a longer body is not kept


@dataclass
class Stream:
    headers: list[tuple[str, str]]
    body: bytearray = field(default_factory=bytearray)


Handler = Callable[[Stream, int], Awaitable[Reply | None]]


class Http2Connection(asyncio.Protocol):
    """Gives each request, with the caller's port, to the handler. None closes the connection."""

    def __init__(self, handler: Handler, open_connections: set["Http2Connection"]) -> None:
        self._handler = handler
        self._open_connections = open_connections
        self._h2 = H2Connection(H2Configuration(client_side=False, header_encoding="latin-1"))
        self._incoming: dict[int, Stream] = {}
        self._outgoing: dict[int, bytes] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._flush_due = False

    @property
    def idle(self) -> bool:
        return not (self._incoming or self._tasks)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._port: int = transport.get_extra_info("peername")[1]
        self._open_connections.add(self)
        self._h2.local_settings.max_concurrent_streams = _MAX_STREAMS
        self._h2.local_settings.acknowledge()
        del self._h2.local_settings[SettingCodes.ENABLE_CONNECT_PROTOCOL]
        self._h2.initiate_connection()
        self._flush()

    def connection_lost(self, exc: Exception | None) -> None:
        self._open_connections.discard(self)

    def data_received(self, data: bytes) -> None:
        try:
            for event in self._h2.receive_data(data):
                self._on_event(event)
        except ProtocolError:
            self._close()
        self._flush()

    def go_away(self, debug_data: bytes) -> None:
        self._h2.close_connection(additional_data=debug_data)
        self._close()

    def _on_event(self, event: events.Event) -> None:
        match event:
            case events.RequestReceived():
                self._incoming[event.stream_id] = Stream(cast(list[tuple[str, str]], event.headers))
            case events.DataReceived():
                body = self._incoming[event.stream_id].body
                body += event.data[: _MAX_BODY - len(body)]
                self._h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            case events.StreamEnded():
                stream = self._incoming.pop(event.stream_id)
                task = asyncio.create_task(self._serve(event.stream_id, stream))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
            case events.StreamReset():
                self._incoming.pop(event.stream_id, None)
                self._outgoing.pop(event.stream_id, None)
            case events.WindowUpdated():
                for stream_id in list(self._outgoing):
                    self._send_body(stream_id, self._outgoing.pop(stream_id))
            case events.ConnectionTerminated():
                self._close()

    async def _serve(self, stream_id: int, stream: Stream) -> None:
        reply = await self._handler(stream, self._port)
        if reply is None:
            self._close()
            return
        with contextlib.suppress(ProtocolError):  # the caller has given up on the stream
            headers = [(":status", str(reply.status)), *reply.headers.items()]
            self._h2.send_headers(stream_id, headers, end_stream=not reply.body)
            self._send_body(stream_id, reply.body)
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
        if (data := self._h2.data_to_send()) and not self._transport.is_closing():
            self._transport.write(data)

    def _close(self) -> None:
        self._flush()
        self._transport.close()
