"""Any SMTP relay. It gives no receipts, so a resend keeps the Message-ID."""

import ssl
import time
from functools import partial
from typing import Self
from urllib.parse import urlsplit

from pydantic import field_validator, model_validator

from channels_email import headers, mime
from channels_email.smtp_session import PORTS, Envelope, Relay, SmtpSession
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.calls import Call, SessionCall
from notifyhub.providers.messages import Email
from notifyhub.providers.options import BadOption, Secret, check_origin
from notifyhub.providers.outcomes import Outcome, Result


class SmtpOptions(headers.EmailOptions):
    url: str
    username: Secret | None = None
    password: Secret | None = None

    @field_validator("url")
    @classmethod
    def check_url(cls, url: str) -> str:
        return check_origin(url, tuple(PORTS))

    @model_validator(mode="after")
    def _login_is_whole(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both username and password, or neither")
        return self


class Smtp(Adapter):
    channel = "email"
    options_model = SmtpOptions
    options: SmtpOptions
    window = 10  # relays limit the connections from one client, commonly to 50 or fewer

    def __init__(self, options: SmtpOptions, public_url: str) -> None:
        super().__init__(options, public_url)
        self.mail_domain = options.domain
        url = urlsplit(options.url)
        login = None
        if options.username and options.password:
            login = (options.username.get_secret_value(), options.password.get_secret_value())
        try:
            tls = (
                None if url.scheme == "smtp" else ssl.create_default_context(cafile=options.ca_file)
            )
        except OSError:
            raise BadOption("ca_file", "holds no certificate in PEM form") from None
        self._relay = Relay(
            host=url.hostname or "",
            port=url.port or PORTS[url.scheme],
            tls=tls,
            implicit_tls=url.scheme == "smtps",
            login=login,
            our_name=headers.parse_mailbox(options.sender).address.rpartition("@")[2],
        )

    def prepare(self, message: Email) -> Call | Outcome:
        parties = headers.parties(message, self.options)
        if isinstance(parties, Outcome):
            return parties
        mailboxes = filter(None, (parties.to, parties.sender, parties.reply_to))
        if not all(mailbox.address.isascii() for mailbox in mailboxes):
            detail = "An address is not ASCII before the @, which needs SMTPUTF8."
            return Outcome(Result.BAD_MESSAGE, "needs_smtputf8", detail)
        # Named for the sender's domain, so that it is the same through every relay.
        message_id = f"<{message.id}@{parties.sender.address.rpartition('@')[2]}>"
        envelope = Envelope(
            sender=parties.sender.address,
            own_sender=not message.sender,
            recipient=parties.to.address,
            message_id=message_id,
            content=mime.compose(message, parties, message_id),
        )
        return SessionCall(self.endpoint, partial(SmtpSession, self._relay), envelope)

    def check_credentials(self) -> Outcome:
        sender = headers.parse_mailbox(self.options.sender).address
        return SmtpSession(self._relay).check(sender, time.monotonic() + self.endpoint.timeout)
