"""Reading a request from a client and writing its response, with timeouts for slow clients."""

import asyncio
import time
from collections.abc import Iterable
from typing import cast

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError

from notifyhub.api.problems import Problem
from notifyhub.api.server.connections import Connection
from notifyhub.api.server.spool import MB, Buffer
from notifyhub.api.transport import LARGEST_BODY
from notifyhub.imports.table import LARGEST_CSV

LARGEST_UPLOAD = LARGEST_CSV + 2 * LARGEST_BODY  # with room for the rest of its form
SLOWEST_BODY = 8 * 1024  # bytes a second
WRITE_SIZE = 64 * 1024


class Response(web.StreamResponse):
    _send_headers_immediately = False  # headers share a packet with the first body bytes


class Client:
    """The client's side of one request."""

    def __init__(self, request: web.BaseRequest, timeout: float) -> None:
        self.request, self.response = request, Response()
        self.connection = cast(Connection, request.protocol)
        self._timeout = timeout

    @property
    def is_uploading(self) -> bool:
        """Whether this is a console upload, which goes from file to file and takes little
        memory.
        """
        is_form = self.request.content_type == "multipart/form-data"
        return is_form and self.request.path.startswith("/admin/")

    async def read(self, body: Buffer) -> None:
        """Raises a Problem for a body that is too large, too slow or malformed."""
        request = self.request
        if not request.body_exists:
            return
        self._check_size(request.content_length or 0)
        expects = request.headers.get("Expect", "").lower() == "100-continue"
        if expects and request.version == HttpVersion11 and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        deadline = time.monotonic() + self._timeout
        while not request.content.at_eof():
            try:
                if not (data := request.content.read_nowait()):
                    async with asyncio.timeout(deadline - time.monotonic()):
                        data = await request.content.readany()
            except TimeoutError:
                raise Problem(408, "timeout", errors={"body": "It came too slowly."}) from None
            except (HttpProcessingError, web.RequestPayloadError):
                raise Problem(400, "invalid", errors={"body": "It is not valid HTTP."}) from None
            self._check_size(body.size + len(data))
            body.append(data)
            # Each byte extends the deadline, but never past one timeout from now, so a fast start
            # does not allow a trickle later.
            deadline = min(deadline + len(data) / SLOWEST_BODY, time.monotonic() + self._timeout)

    async def start(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        self.response.set_status(status)
        self.response.headers["Server"] = "NotifyHub"
        self.response.headers.extend((name, value.strip()) for name, value in headers)
        await self.response.prepare(self.request)

    async def write(self, part: Buffer, is_last: bool) -> None:
        part.file.seek(0)
        data = part.file.read(WRITE_SIZE)
        while following := part.file.read(WRITE_SIZE):
            await self._send(data, is_last=False)
            data = following
        await self._send(data, is_last)

    async def _send(self, data: bytes, is_last: bool) -> None:
        async with asyncio.timeout(self._timeout):
            await (self.response.write_eof if is_last else self.response.write)(data)
            await self.request.writer.drain()
        self.connection.active_at = time.monotonic()

    async def refuse(self, problem: Problem) -> None:
        if self.response.prepared:
            # so that a partial response is not taken for a complete one
            raise ConnectionAbortedError
        answer = problem.response()
        self.response.content_length = len(answer.content)
        self.response.force_close()
        await self.start(answer.status_code, answer.items())
        await self._send(answer.content, is_last=True)

    def _check_size(self, size: int) -> None:
        if size <= LARGEST_BODY:
            return
        if size > (largest := LARGEST_UPLOAD if self.is_uploading else LARGEST_BODY):
            limit = f"The limit is {largest // MB} MB a request."
            raise Problem(413, "too_large", errors={"body": limit})
