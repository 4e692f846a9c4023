"""One socket. It has a task of its own and a page in memory, so a slow one holds up no other."""

import asyncio
import json
import logging
from contextlib import suppress
from datetime import datetime
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.utils import timezone

from notifyhub.gateway import protocol
from notifyhub.gateway.protocol import Closing, Code
from notifyhub.gateway.registry import Socket, SocketRegistry
from notifyhub.inbox.reading import Reader, Updates

SEND_TIMEOUT = 10.0  # seconds for which a client may leave its buffers full

logger = logging.getLogger(__name__)


class InboxConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    def __init__(self, registry: SocketRegistry) -> None:
        super().__init__()
        self._registry = registry
        self._feeding: asyncio.Task[None] | None = None
        self._closed = False
        self._unread_count: int | None = None

    async def __call__(self, *arguments: Any) -> None:
        try:
            await super().__call__(*arguments)
        finally:
            if self._feeding:
                self._feeding.cancel()

    async def connect(self) -> None:
        await self.accept()  # a browser is told the reason for a close, but not for a refusal
        try:
            grant, after = protocol.read_query(self.scope["query_string"])
        except Closing as closing:
            await self._end(closing)
            return
        self._socket = Socket(Reader(grant.recipient_id, grant.inbox_id, grant.app, after))
        self._feeding = asyncio.create_task(self._feed_until(grant.expires_at))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self._closed:
            return
        try:
            frame = protocol.read_frame(text_data)
            if isinstance(frame, protocol.Ack):
                await self._registry.acknowledgements.ask((self._socket.reader, frame.id))
            else:
                await self._send_frame({"type": "pong"})
        except Closing as closing:
            await self._end(closing)

    async def _feed_until(self, expires_at: datetime) -> None:
        try:
            async with (
                asyncio.timeout(_seconds_until(expires_at)),
                self._registry.registered(self._socket),
            ):
                await self._feed()
        except TimeoutError:
            await self._end(protocol.expired())
        except Closing as closing:
            await self._end(closing)
        except Exception:
            logger.exception("A socket's feed failed")
            await self._end(Closing(Code.INTERNAL_ERROR, "An internal error. Connect again."))

    async def _feed(self) -> None:
        socket = self._socket
        while not self._closed:
            socket.has_updates.clear()
            updates = await self._registry.updates.ask(socket.reader)
            await self._send_updates(updates)
            socket.reader = socket.reader._replace(after=updates.last_seq)
            if updates.last_seq == updates.summary.seq:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_seconds_until(updates.summary.next_expiry)):
                        await socket.has_updates.wait()

    async def _send_updates(self, updates: Updates) -> None:
        summary = updates.summary
        if summary.erased:
            raise Closing(Code.ERASED, "This user has been erased.")
        if summary.tenant_deleted:
            raise Closing(Code.ERASED, "This tenant has been deleted.")
        if self._socket.reader.after > summary.seq:
            raise Closing(Code.AHEAD, "`after` is ahead of this inbox. Load the list again.")
        count = {"unread_count": summary.unread_count}
        if self._unread_count is None:
            await self._send_frame({"type": "ready", **count})
        for number, message in updates.entries:
            await self._send_frame(protocol.entry_frame(number, message))
        if self._unread_count not in (None, summary.unread_count):
            await self._send_frame({"type": "count", **count})
        self._unread_count = summary.unread_count

    async def _send_frame(self, frame: dict[str, Any]) -> None:
        if self._closed:
            return
        try:
            async with asyncio.timeout(SEND_TIMEOUT):
                await self.send(json.dumps(frame, ensure_ascii=False))
        except TimeoutError:
            raise Closing(Code.TOO_SLOW, "The client is not reading.") from None
        except OSError:  # the client has gone, and `disconnect` will be called
            self._closed = True

    async def _end(self, closing: Closing) -> None:
        if not self._closed:
            self._closed = True
            with suppress(OSError):
                await self.close(int(closing.code), closing.reason)


def _seconds_until(moment: datetime | None) -> float | None:
    return (moment - timezone.now()).total_seconds() if moment else None
