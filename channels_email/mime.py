"""An email as the bytes that SMTP carries.

The standard library encodes the headers and bodies, and they are joined here: its generator costs
more than all the rest of a send. Its modern policy would also turn a long List-Unsubscribe into
encoded words, and decode any that a user put in a subject.
"""

from base64 import encodebytes
from binascii import b2a_qp
from collections.abc import Mapping
from email.header import Header
from email.utils import encode_rfc2231, formataddr, formatdate, quote

from channels_email import headers
from notifyhub.providers.messages import Attachment, Email

LONGEST_PLAIN_HEADER = 900


def compose(email: Email, parties: headers.Parties, message_id: str) -> bytes:
    """Lines end in LF until the last step. No body holds a CR, since each is encoded."""
    content = _text(email.text, "plain")
    if email.html:
        content = _multipart("alternative", content, _text(email.html, "html"))
    if email.attachments:
        content = _multipart("mixed", content, *map(_attachment, email.attachments))
    fields = {
        "From": _mailbox(parties.sender),
        "To": parties.to.address,
        **({"Reply-To": _mailbox(parties.reply_to)} if parties.reply_to else {}),
        "Subject": _words(headers.one_line(email.subject)),
        "Date": formatdate(usegmt=True),
        "Message-ID": message_id,
        **headers.unsubscribe_headers(email),
        "MIME-Version": "1.0",
    }
    return (_header(fields) + content).replace(b"\n", b"\r\n")


def _header(fields: Mapping[str, str]) -> bytes:
    return "".join(f"{name}: {value}\n" for name, value in fields.items()).encode("ascii")


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text and len(text) <= LONGEST_PLAIN_HEADER


def _words(text: str) -> str:
    return text if _is_plain(text) else Header(text, "utf-8", maxlinelen=66).encode()


def _mailbox(mailbox: headers.Mailbox) -> str:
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
    name = headers.filename(attachment)
    named = f'="{quote(name)}"' if _is_plain(name) else f"*={encode_rfc2231(name, 'utf-8')}"
    fields = {
        "Content-Type": headers.content_type(attachment),
        "Content-Disposition": f"attachment; filename{named}",
        "Content-Transfer-Encoding": "base64",
    }
    return _header(fields) + b"\n" + encodebytes(attachment.content)


def _multipart(subtype: str, *parts: bytes) -> bytes:
    boundary = f"=_{subtype}"  # neither quoted-printable nor base64 can hold "=_"
    header = _header({"Content-Type": f'multipart/{subtype}; boundary="{boundary}"'})
    line = f"\n--{boundary}".encode()
    return header + b"".join(line + b"\n" + part for part in parts) + line + b"--\n"
