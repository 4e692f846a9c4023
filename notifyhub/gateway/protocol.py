"""What goes over a socket, and why one is closed."""

from enum import IntEnum
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl
from uuid import UUID

from django.core import signing
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from notifyhub.inbox import tokens
from notifyhub.inbox.models import Message

PATH = "/socket"
LARGEST_FRAME = 4096  # bytes, from a client
LONGEST_NUMBER = 18  # digits


class Code(IntEnum):
    INTERNAL_ERROR = 1011
    MALFORMED = 4400
    BAD_TOKEN = 4401
    TOO_SLOW = 4408
    AHEAD = 4409
    ERASED = 4410


class Closing(Exception):
    def __init__(self, code: Code, reason: str) -> None:
        self.code, self.reason = code, reason


class Ack(BaseModel):
    type: Literal["ack"]
    id: UUID


class Ping(BaseModel):
    type: Literal["ping"]


_FRAME: TypeAdapter[Ack | Ping] = TypeAdapter(Annotated[Ack | Ping, Field(discriminator="type")])


def expired() -> Closing:
    return Closing(Code.BAD_TOKEN, "This token has expired.")


def read_query(query: bytes) -> tuple[tokens.Grant, int]:
    """Who is connecting, and the last sequence number that they received."""
    given = dict(parse_qsl(query.decode("latin-1")))
    try:
        grant = tokens.read(given.get("token", ""))
    except signing.SignatureExpired:
        raise expired() from None
    except signing.BadSignature:
        raise Closing(Code.BAD_TOKEN, "This is not a valid user token.") from None
    after = given.get("after", "0")
    if not (after.isdecimal() and len(after) <= LONGEST_NUMBER):
        raise Closing(Code.MALFORMED, "`after` must be the `seq` of a frame or of the list.")
    return grant, int(after)


def read_frame(text: str | None) -> Ack | Ping:
    try:
        return _FRAME.validate_json(text or "")
    except ValidationError:
        reason = 'Expected JSON text: {"type": "ack", "id": MESSAGE_ID} or {"type": "ping"}.'
        raise Closing(Code.MALFORMED, reason) from None


def entry_frame(number: int, message: Message) -> dict[str, Any]:
    if number == message.seq:
        return {"type": "message", "seq": number, "message": message.shown()}
    change = {"id": str(message.id), "withdrawn": message.withdrawn, **message.marks()}
    return {"type": "update", "seq": number, **change}
