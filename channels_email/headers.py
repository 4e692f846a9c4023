"""Users' text made safe for mail headers, the same way for every email vendor."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator, Field

from notifyhub.providers.mailboxes import Mailbox, parse_address, parse_mailbox
from notifyhub.providers.messages import Email
from notifyhub.providers.options import Options
from notifyhub.providers.outcomes import Outcome, Result


@dataclass(slots=True)
class Parties:
    to: Mailbox
    sender: Mailbox
    reply_to: Mailbox | None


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
