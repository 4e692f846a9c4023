"""An attachment's name and type, made safe for headers, and its form if it is itself an email."""

import re
from contextlib import suppress
from email import encoders, message_from_bytes, policy
from email.errors import MessageError
from email.message import Message
from email.utils import collapse_rfc2231_value

from notifyhub.providers.mailboxes import LONGEST_NAME, one_line
from notifyhub.providers.messages import Attachment

UNKNOWN_TYPE = "application/octet-stream"

_LONGEST_TYPE = 255
_LONGEST_LINE = 998
_WORD = r"[a-z0-9!#$&^_.+-]+"
_AS_WRITTEN = policy.compat32.clone(mangle_from_=False, max_line_length=None)


def filename(attachment: Attachment) -> str:
    """The name without what SendGrid refuses or a client reads as a path; the extension stays."""
    name = re.sub(r"[;,/\\]", "_", one_line(attachment.filename))
    return name.encode()[-LONGEST_NAME:].decode(errors="ignore") or "attachment"


def media_type(attachment: Attachment) -> tuple[str, dict[str, str]]:
    """The type and its parameters, such as `text/calendar` and its `method`."""
    declared = attachment.content_type.strip()
    if len(declared) > _LONGEST_TYPE or not declared.isprintable():
        return UNKNOWN_TYPE, {}
    header = Message()
    header["Content-Type"] = declared
    (name, _), *given = header.get_params() or [("", "")]
    if not re.fullmatch(f"{_WORD}/{_WORD}", name := name.lower()):
        return UNKNOWN_TYPE, {}
    parameters = {key.lower(): one_line(collapse_rfc2231_value(text)) for key, text in given}
    return name, {
        key: text for key, text in parameters.items() if text and re.fullmatch(_WORD, key)
    }


def is_container(name: str) -> bool:
    """Whether a type holds other parts. MIME forbids base64 for those, and clients ignore it."""
    return name.startswith(("message/", "multipart/")) and not name.startswith("message/global")


def as_lines(container: Attachment) -> bytes | None:
    """The content as lines that SMTP can carry, ending in LF; None if it cannot be made so."""
    name, parameters = media_type(container)
    if name.startswith("multipart/") and "boundary" not in parameters:
        return None
    lines = container.content.replace(b"\r\n", b"\n")
    if name == "message/rfc822" and not _fits(lines):
        with suppress(MessageError, RecursionError, UnicodeError):
            lines = _encoded_inside(container.content)
    return lines if _fits(lines) else None


def _fits(lines: bytes) -> bool:
    is_text = b"\0" not in lines and b"\r" not in lines
    return is_text and max(map(len, lines.split(b"\n"))) <= _LONGEST_LINE


def _encoded_inside(content: bytes) -> bytes:
    """The same email, with base64 for each part that is binary or has too long a line."""
    message = message_from_bytes(content, policy=_AS_WRITTEN)
    for part in message.walk():
        if not part.is_multipart() and not _fits(part.as_bytes()):
            part.set_payload(part.get_payload(decode=True))
            del part["Content-Transfer-Encoding"]
            encoders.encode_base64(part)
    return message.as_bytes()
