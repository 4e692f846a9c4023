"""The gateway's process. It runs on uvicorn, which can limit a frame's size and sends pings."""

import asyncio
from typing import Any

import uvicorn
from channels.routing import ProtocolTypeRouter

from notifyhub.gateway import protocol
from notifyhub.gateway.consumer import InboxConsumer
from notifyhub.gateway.registry import SocketRegistry

HEARTBEAT = 10.0  # seconds between pings, and the time allowed for each answer


class Gateway:
    def __init__(self, host: str, port: int, heartbeat: float = HEARTBEAT) -> None:
        self._registry = SocketRegistry()
        sockets = InboxConsumer.as_asgi(registry=self._registry)
        config = uvicorn.Config(
            ProtocolTypeRouter({"websocket": sockets, "http": _health}),
            host=host,
            port=port,
            interface="asgi3",
            lifespan="off",
            ws="websockets-sansio",
            ws_max_size=protocol.LARGEST_FRAME,
            ws_ping_interval=heartbeat,
            ws_ping_timeout=heartbeat,
            ws_per_message_deflate=False,  # its state would cost more than the rest of a socket
            log_config=None,
            log_level="warning",  # lower levels quote each URL, and so each token
            access_log=False,
            timeout_graceful_shutdown=5,
        )
        self.server = uvicorn.Server(config)

    def stop(self) -> None:
        self.server.should_exit = True

    async def serve(self) -> None:
        """Serve until SIGTERM, which closes each socket with 1012 so that its client reconnects."""
        async with asyncio.TaskGroup() as tasks:
            registry = tasks.create_task(self._registry.run())
            await self.server.serve()
            registry.cancel()


async def _health(scope: dict[str, Any], receive: Any, send: Any) -> None:
    alive = scope["path"] == "/healthz"
    body = "ok" if alive else f"Open a WebSocket to {protocol.PATH}."
    headers = [(b"content-type", b"text/plain")]
    await send({"type": "http.response.start", "status": 200 if alive else 404, "headers": headers})
    await send({"type": "http.response.body", "body": body.encode()})
