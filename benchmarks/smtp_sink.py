"""The sink's SMTP relay. It accepts everything, and appends to the log that nginx writes."""

import asyncio
import json
import sys
import time
from pathlib import Path
from typing import BinaryIO, cast

from notifyhub.local.ports import HOST

END = b"\r\n.\r\n"
REPLIES = {
    b"EHLO": b"250-sink\r\n250 PIPELINING\r\n",
    b"DATA": b"354 Go on\r\n",
    b"QUIT": b"221 Bye\r\n",
}
OK = b"250 OK\r\n"


class Relay(asyncio.Protocol):
    def __init__(self, log: BinaryIO) -> None:
        self._log = log
        self._unread = self._recipient = b""
        self._in_data = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._client = cast(asyncio.Transport, transport)
        self._client.write(b"220 sink\r\n")

    def data_received(self, data: bytes) -> None:
        self._unread += data
        replies = []
        while (end := END if self._in_data else b"\r\n") in self._unread:
            text, _, self._unread = self._unread.partition(end)
            replies.append(self._keep(text) if self._in_data else self._obey(text))
        self._client.write(b"".join(replies))

    def _obey(self, line: bytes) -> bytes:
        verb = line[:4].upper()
        self._in_data = verb == b"DATA"
        if verb == b"RCPT":
            self._recipient = line
        return REPLIES.get(verb, OK)

    def _keep(self, message: bytes) -> bytes:
        self._in_data = False
        arrival = [time.time(), self._recipient.decode(), message.decode()]
        self._log.write(f"{json.dumps(arrival)}\n".encode())
        return OK


async def serve(port: int, log: BinaryIO) -> None:
    server = await asyncio.get_running_loop().create_server(lambda: Relay(log), HOST, port)
    await server.serve_forever()


if __name__ == "__main__":
    with Path(sys.argv[2]).open("ab", buffering=0) as arrivals:
        asyncio.run(serve(int(sys.argv[1]), arrivals))
