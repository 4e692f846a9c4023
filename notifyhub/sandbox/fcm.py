"""Firebase Cloud Messaging's HTTP v1 API, and the OAuth endpoint that guards it."""

import hmac
import re
import secrets
import time
from typing import Any, Literal

import jwt
from aiohttp import web
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from notifyhub.sandbox.credentials import FCM_ACCOUNT, FCM_PROJECT
from notifyhub.sandbox.http1 import Call, HttpService, dig_text
from notifyhub.sandbox.records import Fault, Message
from notifyhub.sandbox.service import Refused, Reply, json_reply

_AUDIENCE = "https://oauth2.googleapis.com/token"
_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
_SCOPES = {
    "https://www.googleapis.com/auth/firebase.messaging",
    "https://www.googleapis.com/auth/cloud-platform",
}
_TOKEN_LIFE = 3600
_MAX_PAYLOAD = 4096
_MAX_TTL = 28 * 24 * 3600
_RESERVED_KEY = re.compile(r"from$|message_type$|google|gcm")
_BAD_TOKEN = "The registration token is not a valid FCM registration token"

_STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}
_FCM_ERRORS = {
    "INVALID_ARGUMENT": (400, "Request contains an invalid argument."),
    "THIRD_PARTY_AUTH_ERROR": (401, "Auth error from APNS or Web Push Service"),
    "APNS_AUTH_ERROR": (401, "Auth error from APNS or Web Push Service"),
    "SENDER_ID_MISMATCH": (403, "SenderId mismatch"),
    "UNREGISTERED": (404, "Requested entity was not found."),
    "QUOTA_EXCEEDED": (429, "Quota exceeded."),
    "INTERNAL": (500, "Internal error encountered."),
    "UNAVAILABLE": (503, "The service is currently unavailable."),
}


class _Proto(BaseModel):
    """Google's JSON mapping: either spelling of a field, and no unknown ones."""

    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, populate_by_name=True)


class _Notification(_Proto):
    title: str = ""
    body: str = ""
    image: str = ""


class _Android(_Proto):
    collapse_key: str = ""
    priority: Literal["normal", "high", "NORMAL", "HIGH"] = "normal"
    ttl: str = Field(default="0s", pattern=r"^[0-9]+(\.[0-9]{1,9})?s$")
    restricted_package_name: str = ""
    data: dict[str, str] = {}
    notification: dict[str, Any] = {}
    fcm_options: dict[str, Any] = {}
    direct_boot_ok: bool = False
    bandwidth_constrained_ok: bool = False
    restricted_satellite_ok: bool = False


class _Apns(_Proto):
    headers: dict[str, str] = {}
    payload: dict[str, Any] = {}
    fcm_options: dict[str, Any] = {}
    live_activity_token: str = ""


class _Message(_Proto):
    token: str = ""
    fid: str = ""
    topic: str = ""
    condition: str = ""
    data: dict[str, str] = {}
    notification: _Notification = _Notification()
    android: _Android = _Android()
    apns: _Apns = _Apns()
    webpush: dict[str, Any] = {}
    fcm_options: dict[str, Any] = {}


class _Send(_Proto):
    message: _Message
    validate_only: bool = False


def _error(status: int, text: str, code: str = "", field: str = "") -> Reply:
    details: list[dict[str, Any]] = []
    if code:
        kind = "type.googleapis.com/google.firebase.fcm.v1.FcmError"
        details.append({"@type": kind, "errorCode": code})
    if field:
        kind = "type.googleapis.com/google.rpc.BadRequest"
        details.append({"@type": kind, "fieldViolations": [{"field": field, "description": text}]})
    name = _STATUS_NAMES.get(status, "UNKNOWN")
    error = {"code": status, "message": text, "status": name}
    return json_reply(
        status, {"error": error | {"details": details} if details else error}, code or name
    )


def _invalid(field: str, text: str) -> Refused:
    return Refused(_error(400, text, "INVALID_ARGUMENT", field))


def _oauth_error(error: str, text: str, status: int = 400) -> Reply:
    return json_reply(status, {"error": error, "error_description": text}, error)


def _target(payload: Any) -> str:
    targets = (dig_text(payload, "message", key) for key in ("token", "fid", "topic", "condition"))
    return next(filter(None, targets), "")


def _check(message: _Message) -> None:
    if sum(map(bool, (message.token, message.fid, message.topic, message.condition))) != 1:
        raise _invalid("message", "Exactly one recipient of the message must be set.")
    data = message.data | message.android.data
    for key in data:
        if _RESERVED_KEY.match(key):
            raise _invalid("message.data", f"Invalid data payload key: {key}")
    if float(message.android.ttl[:-1]) > _MAX_TTL:
        raise _invalid("message.android.ttl", "Invalid value for the time to live.")
    shown = message.notification
    texts = (*data, *data.values(), shown.title, shown.body, shown.image)
    if len("".join(texts).encode()) > _MAX_PAYLOAD:
        raise Refused(_error(400, "Message is too big", "INVALID_ARGUMENT"))


class Fcm(HttpService):
    vendor = "fcm"

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/token", self._token),
            web.post("/v1/projects/{project}/messages:send", self._send),
        ]

    def canned(self, error: str, status: int | None) -> Reply:
        if error == "INVALID_TOKEN":
            return _invalid("message.token", _BAD_TOKEN).reply
        if error in _FCM_ERRORS:
            return _error(*_FCM_ERRORS[error], error)
        plain = next((code for code, name in _STATUS_NAMES.items() if name == error), None)
        if plain:
            return _error(plain, "The request was refused.")
        if status:
            return _error(status, "The request was refused.", error)
        known = sorted({"INVALID_TOKEN", *_FCM_ERRORS, *_STATUS_NAMES.values()})
        raise ValueError(f"error: give a status, or one of {', '.join(known)}")

    def refusal(self, fault: Fault) -> Reply:
        if fault.at == "oauth" and fault.body is None:
            error = fault.error or "internal_failure"
            return _oauth_error(error, "The request was refused.", fault.status or 400)
        return super().refusal(fault)

    async def _token(self, http: web.Request) -> web.Response:
        return await self.respond(await Call.read(http), self._grant, step="oauth")

    async def _send(self, http: web.Request) -> web.Response:
        call = await Call.read(http)
        return await self.respond(call, self._accept, [_target(call.json)])

    def _grant(self, call: Call) -> Reply:
        if call.form.get("grant_type") != _GRANT:
            raise Refused(_oauth_error("unsupported_grant_type", "Invalid grant_type."))
        try:
            claims = jwt.decode(
                call.form.get("assertion", ""),
                self.accounts.fcm_public_key,
                algorithms=["RS256"],
                audience=[_AUDIENCE, str(call.http.url)],
                issuer=FCM_ACCOUNT,
                options={"require": ["iat", "exp"]},
                leeway=60,
            )
        except jwt.InvalidTokenError as error:
            raise Refused(_oauth_error("invalid_grant", f"Invalid JWT: {error}")) from None
        if not _SCOPES & set(dig_text(claims, "scope").split()):
            raise Refused(_oauth_error("invalid_scope", "Invalid OAuth scope."))
        token = self._access_token(str(int(time.time()) + _TOKEN_LIFE))
        return json_reply(
            200, {"access_token": token, "expires_in": _TOKEN_LIFE - 1, "token_type": "Bearer"}
        )

    def _access_token(self, expiry: str) -> str:
        """Signed instead of stored, so that a token outlives a reset or a restart."""
        signature = hmac.digest(self.accounts.oauth_secret.encode(), expiry.encode(), "sha256")
        return f"{expiry}.{signature.hex()}"

    def _authenticate(self, call: Call) -> None:
        expiry = call.bearer.partition(".")[0]
        if call.bearer != self._access_token(expiry) or int(expiry) < time.time():
            raise Refused(_error(401, "Request had invalid authentication credentials."))
        if call.http.match_info["project"] != FCM_PROJECT:
            raise Refused(_error(403, "Permission 'cloudmessaging.messages.create' denied."))

    def _accept(self, call: Call) -> Reply:
        self._authenticate(call)
        try:
            send = _Send.model_validate(call.json)
        except ValidationError as invalid:
            problem = invalid.errors()[0]
            field = ".".join(map(str, problem["loc"])) or "message"
            text = f"Invalid value at '{field}': {problem['msg']}"
            raise Refused(_error(400, text, field=field)) from None
        _check(send.message)
        to = _target(call.json)
        if to.lower().startswith("baadf00d"):
            raise _invalid("message.token", _BAD_TOKEN)
        if to.lower().startswith("dead"):
            raise Refused(self.canned("UNREGISTERED", None))
        name = f"projects/{FCM_PROJECT}/messages/{secrets.token_hex(12)}"
        if not send.validate_only:
            self._keep(call, send.message, to, name)
        return json_reply(200, {"name": name})

    def _keep(self, call: Call, message: _Message, to: str, name: str) -> None:
        android = message.android
        self.world.ledger.add_message(
            Message(
                vendor="fcm",
                channel="push",
                to=to,
                delivery_id=message.data.get("delivery_id", ""),
                message_id=name,
                collapse_id=dig_text(android.notification, "tag")
                or android.collapse_key
                or message.apns.headers.get("apns-collapse-id", ""),
                sender=FCM_PROJECT,
                title=dig_text(android.notification, "title") or message.notification.title,
                body=dig_text(android.notification, "body") or message.notification.body,
                headers=call.headers,
                raw=call.text,
            )
        )
