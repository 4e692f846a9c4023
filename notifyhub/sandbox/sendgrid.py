"""SendGrid's v3 mail endpoint and its signed event webhook."""

import base64
import json
import re
import secrets
import time
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from aiohttp import web
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from notifyhub.sandbox.courier import arrange
from notifyhub.sandbox.faults import mailbox
from notifyhub.sandbox.http1 import Call, HttpService, dig
from notifyhub.sandbox.records import Fate, Hook, Message
from notifyhub.sandbox.service import Refused, Reply, World, json_reply

_FLUSH_INTERVAL = 0.2
_EVENTS_PER_POST = 1000
_MAX_BYTES = 30 * 2**20
_MAX_RECIPIENTS = 1000
_MAX_CUSTOM_ARGS = 10_000
_RESERVED_HEADER = re.compile(
    r"x-sg-id|x-sg-eid|received|dkim-signature|content-type|content-transfer-encoding"
    r"|to|from|subject|reply-to|cc|bcc",
    re.IGNORECASE,
)

# SendGrid's errors have no codes, so these names are the sandbox's own.
_ERRORS: dict[str, tuple[int, str, str | None]] = {
    "bad_request": (400, "Bad Request", None),
    "invalid_email": (400, "Does not contain a valid address.", "personalizations.0.to.0.email"),
    "invalid_key": (401, "The provided authorization grant is invalid, expired, or revoked", None),
    "credits_exceeded": (401, "Maximum credits exceeded", None),
    "forbidden": (403, "access forbidden", None),
    "unverified_sender": (403, "The from address is not a verified Sender Identity.", "from"),
    "too_large": (413, "Payload too large", None),
    "rate_limited": (429, "too many requests", None),
}

_Text = Annotated[str, Field(min_length=1)]
Event = dict[str, Any]


class _Address(BaseModel):
    email: str = Field(pattern=r"^[^@\s<>,;]+@[^@\s<>,;]+\.[^@\s<>,;.]+$")


class _Overridable(BaseModel):
    subject: str = ""
    headers: dict[str, str] = {}
    custom_args: dict[str, str] = {}


class _Personalization(_Overridable):
    to: list[_Address] = Field(min_length=1)
    cc: list[_Address] = []
    bcc: list[_Address] = []
    substitutions: dict[str, str] = {}

    @property
    def recipients(self) -> list[str]:
        return [address.email for address in (*self.to, *self.cc, *self.bcc)]

    def fill(self, text: str) -> str:
        for tag, value in self.substitutions.items():
            text = text.replace(tag, value)
        return text


class _Content(BaseModel):
    type: _Text
    value: _Text


class _Attachment(BaseModel):
    content: Base64Bytes
    filename: _Text


class _Mail(_Overridable):
    personalizations: list[_Personalization] = Field(min_length=1, max_length=1000)
    sender: _Address = Field(alias="from")
    reply_to: _Address | None = None
    content: list[_Content] = Field(min_length=1)
    attachments: list[_Attachment] = Field(default=[], min_length=1)
    categories: list[Annotated[str, Field(max_length=255)]] = Field(default=[], max_length=10)

    def part(self, kind: str) -> str:
        return next((content.value for content in self.content if content.type == kind), "")


def _error(status: int, text: str, field: str | None, name: str = "") -> Reply:
    body = {"errors": [{"message": text, "field": field, "help": None}]}
    reply = json_reply(status, body, name or field or "")
    if status != 429:
        return reply
    limits = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 1)}
    return replace(reply, headers=reply.headers | limits)


def _invalid(field: str, text: str) -> Refused:
    return Refused(_error(400, text, field))


def _recipients(payload: Any) -> list[str]:
    try:
        return [str(to["email"]) for each in payload["personalizations"] for to in each["to"]]
    except (KeyError, TypeError):
        return []


def _check(mail: _Mail) -> None:
    if any(content.type == "text/plain" for content in mail.content[1:]):
        raise _invalid("content", "If present, text/plain must be first, followed by text/html.")
    if sum(len(each.recipients) for each in mail.personalizations) > _MAX_RECIPIENTS:
        raise _invalid("personalizations", "There may be no more than 1000 recipients.")
    for index, each in enumerate(mail.personalizations):
        if not (each.subject or mail.subject):
            raise _invalid("subject", "The subject is required.")
        if len(set(map(str.lower, each.recipients))) < len(each.recipients):
            raise _invalid(f"personalizations.{index}", "Each email address should be unique.")
        if any(map(_RESERVED_HEADER.fullmatch, mail.headers | each.headers)):
            raise _invalid("headers", "A reserved header may not be overridden.")
        if len(json.dumps(mail.custom_args | each.custom_args)) > _MAX_CUSTOM_ARGS:
            raise _invalid("custom_args", "Custom arguments may not exceed 10,000 bytes.")


def _story(fate: Fate) -> list[Event]:
    """The events that tell one message's fate, in the order in which they happen."""
    processed, delivered = {"event": "processed"}, {"event": "delivered", "response": "250 OK"}
    opened = {"event": "open", "sg_machine_open": False}

    def bounce(kind: str, status: str, text: str) -> Event:
        status = fate.code or status
        return {"event": "bounce", "type": kind, "status": status, "reason": f"550 {status} {text}"}

    unknown_user = bounce("bounce", "5.1.1", "User unknown")
    stories: dict[str, list[Event]] = {
        "sent": [processed],
        "deferred": [processed, {"event": "deferred", "response": "451 Try later", "attempt": "1"}],
        "bounce": [processed, unknown_user],
        "late_bounce": [processed, delivered, unknown_user],
        "blocked": [processed, bounce("blocked", "5.7.1", "Sender has a poor reputation")],
        "dropped": [{"event": "dropped", "reason": fate.code or "Bounced Address"}],
        "spam_report": [processed, delivered, {"event": "spamreport"}],
        "unsubscribe": [processed, delivered, {"event": "unsubscribe"}],
        "open": [processed, delivered, opened],
        "click": [processed, delivered, opened, {"event": "click", "url": "https://example.com/"}],
    }
    return stories.get(fate.outcome, [processed, delivered])


class SendGrid(HttpService):
    vendor = "sendgrid"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._events: list[Event] = []

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/v3/mail/send", self._send), web.get("/v3/scopes", self._look_up)]

    def canned(self, error: str, status: int | None) -> Reply:
        if error in _ERRORS:
            return _error(*_ERRORS[error], error)
        if status:
            return _error(status, error or "The request was refused.", None, error)
        raise ValueError(f"error: give a status, or one of {', '.join(_ERRORS)}")

    def reset(self) -> None:
        self._events = []

    def flush(self) -> None:
        events, self._events = self._events, []
        for start in range(0, len(events), _EVENTS_PER_POST):
            self.world.run.courier.send([self._sign(events[start : start + _EVENTS_PER_POST])])

    async def _send(self, http: web.Request) -> web.Response:
        call = await Call.read(http)
        return await self.respond(call, self._accept, _recipients(call.json))

    async def _look_up(self, http: web.Request) -> web.Response:
        return await self.respond(await Call.read(http), self._scopes, step="lookup")

    def _scopes(self, call: Call) -> Reply:
        self._authenticate(call)
        return json_reply(200, {"scopes": ["mail.send"]})

    def _authenticate(self, call: Call) -> None:
        if call.bearer != self.accounts.sendgrid_api_key:
            raise Refused(self.canned("invalid_key", None))

    def _accept(self, call: Call) -> Reply:
        mail = self._read(call)
        if dig(call.json, "mail_settings", "sandbox_mode", "enable"):
            return Reply(200)
        message_id = secrets.token_urlsafe(16)
        for each in mail.personalizations:
            custom_args = mail.custom_args | each.custom_args
            own_headers = {k.lower(): v for k, v in (mail.headers | each.headers).items()}
            for to in each.recipients:
                self.world.ledger.add_message(
                    Message(
                        vendor="sendgrid",
                        channel="email",
                        to=to,
                        delivery_id=custom_args.get("delivery_id", ""),
                        message_id=message_id,
                        sender=mail.sender.email,
                        title=each.fill(each.subject or mail.subject),
                        body=each.fill(mail.part("text/plain")),
                        html=each.fill(mail.part("text/html")),
                        attachments=tuple(file.filename for file in mail.attachments),
                        headers=call.headers | own_headers,
                        raw=call.text,
                    )
                )
                self._report(to, message_id, custom_args)
        return Reply(202, headers={"x-message-id": message_id})

    def _read(self, call: Call) -> _Mail:
        self._authenticate(call)
        if call.http.content_type != "application/json":
            raise Refused(_error(415, "Content-Type should be application/json.", None))
        if len(call.body) > _MAX_BYTES:
            raise Refused(self.canned("too_large", None))
        if not isinstance(call.json, dict):
            raise Refused(self.canned("bad_request", None))
        try:
            mail = _Mail.model_validate(call.json)
        except ValidationError as invalid:
            problem = invalid.errors()[0]
            field = ".".join(map(str, problem["loc"]))
            text = _ERRORS["invalid_email"][1] if field.endswith("email") else problem["msg"]
            raise _invalid(field, text) from None
        _check(mail)
        if mailbox(mail.sender.email) == "unverified":
            raise Refused(self.canned("unverified_sender", None))
        return mail

    def _report(self, to: str, message_id: str, custom_args: dict[str, str]) -> None:
        fate = self.world.run.fates.of(to)
        origin = custom_args | {"sg_message_id": f"{message_id}.recvd-{secrets.token_hex(4)}.0"}
        events = []
        for event in _story(fate):
            # A bounce that comes back after delivery no longer knows its message.
            late = fate.outcome == "late_bounce" and event["event"] == "bounce"
            stamp = {"timestamp": int(time.time()), "sg_event_id": secrets.token_urlsafe(16)}
            events.append({**({} if late else origin), "email": to, **event, **stamp})
        self.world.run.courier.later(fate.delay, partial(self._batch, arrange(events, fate)))

    def _batch(self, events: list[Event]) -> None:
        if not self._events:
            self.world.run.courier.later(_FLUSH_INTERVAL, self.flush)
        self._events += events

    def _sign(self, events: list[Event]) -> Hook:
        # The closing CRLF is signed too, which catches a receiver that re-encodes the body.
        body = ("[" + ",\r\n".join(map(json.dumps, events)) + "]\r\n").encode()
        timestamp = str(int(time.time()))
        signature = self.accounts.sendgrid_signer.sign(
            timestamp.encode() + body, ec.ECDSA(hashes.SHA256())
        )
        return Hook(
            vendor="sendgrid",
            url=f"{self.world.run.courier.public_url}/hooks/sendgrid",
            headers={
                "Content-Type": "application/json",
                "X-Twilio-Email-Event-Webhook-Signature": base64.b64encode(signature).decode(),
                "X-Twilio-Email-Event-Webhook-Timestamp": timestamp,
            },
            body=body,
        )
