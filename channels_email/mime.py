"""An email as the bytes that SMTP carries.

The standard library encodes the headers and bodies, and they are joined here: its generator costs
more than all the rest of a send. Its modern policy would also turn a long List-Unsubscribe into
encoded words, and decode any that a user put in a subject.
"""

import re
import secrets
import time
from base64 import encodebytes
from binascii import b2a_qp
from collections.abc import Mapping
from email.header import Header
from email.utils import encode_rfc2231, formataddr, formatdate, quote
from functools import lru_cache

from channels_email import attachments, headers
from notifyhub.providers import mailboxes
from notifyhub.providers.messages import Attachment, Email

LONGEST_PLAIN_HEADER = 900


def compose(email: Email, parties: headers.Parties, message_id: str) -> bytes:
    """Lines end in LF until the last step. No part holds a CR."""
    content = _text(email.text, "plain")
    if email.html:
        content = _multipart("alternative", content, _text(email.html, "html"))
    if email.attachments:
        content = _multipart("mixed", content, *map(_attachment, email.attachments))
    fields = {
        "From": _mailbox(parties.sender),
        "To": parties.to.address,
        **({"Reply-To": _mailbox(parties.reply_to)} if parties.reply_to else {}),
        "Subject": _words(mailboxes.one_line(email.subject)),
        "Date": _date(int(time.time())),
        "Message-ID": message_id,
        **headers.unsubscribe_headers(email),
        "MIME-Version": "1.0",
    }
    return (_header(fields) + content).replace(b"\n", b"\r\n")


def _header(fields: Mapping[str, str]) -> bytes:
    return "".join([f"{name}: {value}\n" for name, value in fields.items()]).encode("ascii")


@lru_cache(maxsize=1)
def _date(timestamp: int) -> str:
    return formatdate(timestamp, usegmt=True)


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text and len(text) <= LONGEST_PLAIN_HEADER


def _words(text: str) -> str:
    return text if _is_plain(text) else Header(text, "utf-8", maxlinelen=66).encode()


@lru_cache(maxsize=256)
def _mailbox(mailbox: mailboxes.Mailbox) -> str:
    if _is_plain(mailbox.name):
        return formataddr((mailbox.name, mailbox.address))
    return f"{_words(mailbox.name)} <{mailbox.address}>"


def _text(text: str, subtype: str) -> bytes:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="replace")
    fields = {
        "Content-Type": f'text/{subtype}; charset="utf-8"',
        "Content-Transfer-Encoding": "quoted-printable",
    }
    return _header(fields) + b"\n" + b2a_qp(lines)


def _attachment(attachment: Attachment) -> bytes:
    media_type, parameters = attachments.media_type(attachment)
    encoding, body = "base64", None
    if attachments.is_container(media_type):
        body = attachments.as_lines(attachment)
        if body is None:
            media_type, parameters = attachments.UNKNOWN_TYPE, {}
        else:
            encoding = "7bit" if body.isascii() else "8bit"
    fields = {
        "Content-Type": _with_parameters(media_type, parameters),
        "Content-Disposition": _with_parameters(
            "attachment", {"filename": attachments.filename(attachment)}
        ),
        "Content-Transfer-Encoding": encoding,
    }
    return _header(fields) + b"\n" + (encodebytes(attachment.content) if body is None else body)


def _with_parameters(value: str, parameters: Mapping[str, str]) -> str:
    for name, text in parameters.items():
        if name != "filename" and re.fullmatch(r"[\w.+-]+", text, re.ASCII):
            value += f"; {name}={text}"
        elif _is_plain(text):
            value += f'; {name}="{quote(text)}"'
        else:
            value += f"; {name}*={encode_rfc2231(text, 'utf-8')}"
    return value


def _multipart(subtype: str, *parts: bytes) -> bytes:
    # Neither quoted-printable nor base64 can hold "=_", but an attached email can.
    boundary = f"=_{subtype}_{secrets.token_hex(8)}" if subtype == "mixed" else f"=_{subtype}"
    fields = {"Content-Type": f'multipart/{subtype}; boundary="{boundary}"'}
    if not all(part.isascii() for part in parts):
        fields["Content-Transfer-Encoding"] = "8bit"
    line = f"\n--{boundary}".encode()
    return _header(fields) + b"".join(line + b"\n" + part for part in parts) + line + b"--\n"
