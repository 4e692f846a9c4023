"""A page with a live bell. The sandbox plays the app's own server, which asks for user tokens."""

from pathlib import Path
from urllib.parse import quote

import aiohttp
from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from notifyhub.local.sandbox.service import SharedState

_PAGE = Path(__file__).with_name("page") / "bell.html"
_CLIENT = Path(__file__).parents[2] / "inbox/static/notifyhub/inbox.js"
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src http: https: ws: wss:; "
    "style-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
)
_TIMEOUT = aiohttp.ClientTimeout(total=10)


class _Login(BaseModel):
    key: str = Field(pattern=r"^[!-~]+$")
    user: str = Field(min_length=1)
    app: str = ""
    tenant: str = ""


class Bell:
    def __init__(self, state: SharedState) -> None:
        self._state = state

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/bell", self._page),
            web.get("/bell/inbox.js", self._client),
            web.post("/bell/token", self._token),
        ]

    async def _page(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(_PAGE, headers={"Content-Security-Policy": _POLICY})

    async def _client(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(_CLIENT)

    async def _token(self, request: web.Request) -> web.Response:
        try:
            login = _Login.model_validate_json(await request.read())
        except ValidationError:
            return web.json_response({"detail": "Give an API key and a user id."}, status=400)
        root = self._state.run.hook_sender.public_url
        url = f"{root}/api/v1/users/{quote(login.user, safe='')}/token"
        headers = {"Authorization": f"Bearer {login.key}"}
        body = {"app": login.app, "tenant": login.tenant or None}
        try:
            async with aiohttp.request(
                "POST", url, json=body, headers=headers, timeout=_TIMEOUT
            ) as answer:
                return web.json_response(await answer.json() | {"url": root}, status=answer.status)
        except (aiohttp.ClientError, TimeoutError):
            return web.json_response({"detail": "NotifyHub is not answering."}, status=502)
