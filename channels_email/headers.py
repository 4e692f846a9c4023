"""Users' text made safe for mail headers, the same way for every email vendor."""

import re
from dataclasses import dataclass
from email.utils import unquote
from functools import lru_cache
from typing import Annotated
from urllib.parse import quote

import idna
from pydantic import AfterValidator, Field

from notifyhub.providers.messages import Email
from notifyhub.providers.options import Options
from notifyhub.providers.outcomes import Outcome, Result

LONGEST_NAME = 200  # bytes; once encoded it still fits a 998-character line
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]+")
LOCAL_PART = re.compile(r'[^\s"(),:;<>@\[\\\]]{1,64}')


@dataclass(frozen=True, slots=True)
class Mailbox:
    address: str
    name: str = ""


@dataclass(slots=True)
class Parties:
    to: Mailbox
    sender: Mailbox
    reply_to: Mailbox | None


def one_line(text: str) -> str:
    return (text if text.isprintable() else CONTROLS.sub(" ", text)).strip()


@lru_cache(maxsize=4096)
def _in_ascii(domain: str) -> str:
    return idna.encode(domain, uts46=True).decode()


def parse_address(text: str) -> str:
    """One bare address, with its domain in ASCII."""
    local, _, domain = text.rpartition("@")
    try:
        if LOCAL_PART.fullmatch(local) and local.isprintable() and len(text) <= 254:
            return f"{local}@{_in_ascii(domain)}"
    except UnicodeError:
        pass
    raise ValueError("is not one address, such as Example <hello@example.com>")


@lru_cache(maxsize=256)
def parse_mailbox(text: str) -> Mailbox:
    """An address with an optional name, which people seldom quote: `Acme, Inc. <a@acme.com>`."""
    named = re.fullmatch(r"(.*)<([^<>]*)>", one_line(text))
    if not named:
        return Mailbox(parse_address(text.strip()))
    name = unquote(named[1].strip()).encode()[:LONGEST_NAME].decode(errors="ignore")
    return Mailbox(parse_address(named[2].strip()), name)


def _is_mailbox(text: str) -> str:
    parse_mailbox(text)
    return text


class EmailOptions(Options):
    sender: Annotated[str, AfterValidator(_is_mailbox)] = Field(alias="from")

    @property
    def domain(self) -> str:
        return parse_mailbox(self.sender).address.rpartition("@")[2]


def parties(email: Email, options: EmailOptions) -> Parties | Outcome:
    field = "to"
    try:
        to = Mailbox(parse_address(email.address))
        field = "from"
        sender = parse_mailbox(email.sender or options.sender)
        field = "reply_to"
        return Parties(to, sender, parse_mailbox(email.reply_to) if email.reply_to else None)
    except ValueError as error:
        return Outcome(Result.BAD_MESSAGE, f"bad_{field}", f"`{field}` {error}.")


def unsubscribe_headers(email: Email) -> dict[str, str]:
    """RFC 8058's one-click pair."""
    if not email.unsubscribe_url:
        return {}
    url = quote(email.unsubscribe_url, safe="%/:?#[]@!$&'()*+,;=")
    return {"List-Unsubscribe": f"<{url}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
