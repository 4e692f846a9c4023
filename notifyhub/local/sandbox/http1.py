"""The base of the vendors that share the sandbox's HTTP/1.1 port."""

import base64
from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from aiohttp import web
from pydantic_core import from_json

from notifyhub.local.sandbox.records import Request, Step
from notifyhub.local.sandbox.service import Reply, Service

FORM = "application/x-www-form-urlencoded"


@dataclass(frozen=True)
class Call:
    """An HTTP request, read whole."""

    http: web.Request
    headers: dict[str, str]
    body: bytes

    @classmethod
    async def read(cls, http: web.Request) -> "Call":
        headers = {
            name.decode("latin-1").lower(): value.decode("latin-1")
            for name, value in http.raw_headers
        }
        return cls(http, headers, await http.read())

    @cached_property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @cached_property
    def form(self) -> dict[str, str]:
        is_form = self.http.content_type == FORM
        return dict(parse_qsl(self.text, keep_blank_values=True)) if is_form else {}

    @cached_property
    def json(self) -> Any:
        """The decoded body, or None if it is not JSON."""
        try:
            return from_json(self.body)
        except ValueError:
            return None

    @property
    def bearer(self) -> str:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        return token if scheme.lower() == "bearer" else ""

    def logs_in_as(self, user: str, password: str) -> bool:
        expected = base64.b64encode(f"{user}:{password}".encode()).decode()
        return self.headers.get("authorization") == f"Basic {expected}"


def dig(value: Any, *path: str) -> Any:
    """The value at a path of keys in unchecked JSON, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def dig_text(value: Any, *path: str) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def callback_host(url: str) -> str | None:
    """The host of a well-formed http(s) URL."""
    try:
        parts = urlsplit(url)
        well_formed = parts.scheme in ("http", "https") and parts.port != 0 and " " not in url
    except ValueError:
        return None
    return parts.hostname if well_formed else None


class HttpService(Service):
    @abstractmethod
    def routes(self) -> list[web.RouteDef]: ...

    async def respond(
        self,
        call: Call,
        accept: Callable[[Call], Reply],
        recipients: Iterable[str] = (),
        step: Step = "send",
    ) -> web.Response:
        transport = call.http.transport
        request = Request(
            vendor=self.vendor,
            step=step,
            recipients=tuple(recipients),
            connection=transport.get_extra_info("peername")[1] if transport else 0,
        )
        reply = await self.answer(request, lambda: accept(call))
        if reply is not None:
            return web.Response(status=reply.status, body=reply.body, headers=reply.headers)
        if transport:
            transport.close()
        return web.Response()  # never written: the connection is closed
