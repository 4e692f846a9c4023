"""An email as the bytes that SMTP carries.

It uses the standard library's older classes on purpose. The modern policy turns a long
List-Unsubscribe into encoded words, and decodes any that a user put in a subject.
"""

from email.charset import QP, Charset
from email.encoders import encode_base64
from email.header import Header
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.policy import compat32
from email.utils import formataddr, formatdate

from channels_email import headers
from notifyhub.providers.messages import Attachment, Email

POLICY = compat32.clone(linesep="\r\n", max_line_length=998, mangle_from_=False)
UTF8 = Charset("utf-8")
UTF8.body_encoding = QP
LONGEST_PLAIN_HEADER = 900


def compose(email: Email, parties: headers.Parties, message_id: str) -> bytes:
    message: Message = _text(email.text, "plain")
    if email.html:
        message = MIMEMultipart("alternative", None, [message, _text(email.html, "html")])
    if email.attachments:
        message = MIMEMultipart("mixed", None, [message, *map(_attachment, email.attachments)])
    message["From"] = _mailbox(parties.sender)
    message["To"] = parties.to.address
    if parties.reply_to:
        message["Reply-To"] = _mailbox(parties.reply_to)
    message["Subject"] = _words(headers.one_line(email.subject))
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = message_id
    for name, value in headers.unsubscribe_headers(email).items():
        message[name] = value
    return message.as_bytes(policy=POLICY)


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text and len(text) <= LONGEST_PLAIN_HEADER


def _words(text: str) -> str:
    return text if _is_plain(text) else Header(text, "utf-8", maxlinelen=66).encode()


def _mailbox(mailbox: headers.Mailbox) -> str:
    if _is_plain(mailbox.name):
        return formataddr((mailbox.name, mailbox.address))
    return f"{_words(mailbox.name)} <{mailbox.address}>"


def _text(text: str, subtype: str) -> Message:
    return MIMEText(text.encode(errors="replace").decode(), subtype, UTF8)  # type: ignore[arg-type]


def _attachment(attachment: Attachment) -> Message:
    name = headers.filename(attachment)
    part = Message()
    part["Content-Type"] = headers.content_type(attachment)
    part.add_header(
        "Content-Disposition",
        "attachment",
        filename=name if _is_plain(name) else ("utf-8", "", name),
    )
    part.set_payload(attachment.content)
    encode_base64(part)
    return part
