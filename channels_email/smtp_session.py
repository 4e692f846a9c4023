"""One kept connection to an SMTP relay, and what its replies mean."""

import re
import smtplib
import ssl
import time
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto

from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.replies import clean

PORTS = {"smtp+tls": 587, "smtps": 465, "smtp": 25}
ENHANCED_CODE = re.compile(r"[45]\.[0-9]{1,3}\.[0-9]{1,3}\b")
NO_SUCH_RECIPIENT = {"5.1.1", "5.1.2", "5.1.3", "5.1.10"}
BAD_SENDER = {"5.1.7", "5.1.8"}
LOGIN_NEEDED = {530, 534, 535}
STALE = {421, 451}  # how relays answer on a connection that sat idle too long


@dataclass(frozen=True, slots=True, kw_only=True)
class Relay:
    host: str
    port: int
    tls: ssl.SSLContext | None
    implicit_tls: bool
    login: tuple[str, str] | None = field(repr=False)
    our_name: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Envelope:
    sender: str
    own_sender: bool  # the provider's `from`, and not one template's
    recipient: str
    message_id: str
    content: bytes = field(repr=False)


class Stage(Enum):
    CONNECT = auto()
    MAIL = auto()
    RCPT = auto()
    DATA = auto()
    SENT = auto()  # the final dot may have left


class SmtpSession:
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._smtp: smtplib.SMTP | None = None
        self._stage = Stage.CONNECT
        self._until = 0.0
        self._pipelining = False

    def send(self, payload: Envelope, until: float) -> Outcome:
        self._until = until
        was_idle = self._smtp is not None
        try:
            self._transact(payload)
        except smtplib.SMTPResponseException as refusal:
            is_stale = refusal.smtp_code in STALE
            outcome = _refused(refusal, self._stage, own_sender=payload.own_sender)
            # Replies to pipelined commands may be unread, and one of them may be 354.
            unread = self._pipelining and self._stage in (Stage.MAIL, Stage.RCPT)
            self._reset(keep=not (is_stale or unread or self._stage is Stage.CONNECT))
        except OSError as error:  # which smtplib's other errors extend
            is_stale = self._has_time()
            outcome = _broken(error, self._stage, timed_out=not is_stale)
            self.close()
        else:
            return Outcome(Result.ACCEPTED, message_id=payload.message_id)
        if was_idle and is_stale and self._stage is not Stage.SENT:
            return self.send(payload, until)
        return outcome

    def check(self, sender: str, until: float) -> Outcome:
        """Log in and name the sender, then leave before naming anyone to send to."""
        self._until = until
        try:
            self._connect()
            self._stage = Stage.MAIL
            self._timed().putcmd(f"MAIL FROM:<{sender}>")
            self._expect(250)
        except smtplib.SMTPResponseException as refusal:
            return _refused(refusal, self._stage, own_sender=True)
        except OSError as error:
            return _broken(error, self._stage, timed_out=not self._has_time())
        finally:
            self.close()
        return Outcome(Result.ACCEPTED)

    def close(self) -> None:
        if self._smtp:
            self._smtp.close()
        self._smtp = None

    def _transact(self, envelope: Envelope) -> None:
        if self._smtp is None:
            self._stage = Stage.CONNECT
            self._connect()
        commands: dict[Stage, tuple[str, *tuple[int, ...]]] = {
            Stage.MAIL: (f"MAIL FROM:<{envelope.sender}>", 250),
            Stage.RCPT: (f"RCPT TO:<{envelope.recipient}>", 250, 251),
            Stage.DATA: ("DATA", 354),
        }
        self._stage = Stage.MAIL
        if self._pipelining:
            self._timed().send("".join(f"{line}\r\n" for line, *_ in commands.values()))
        for stage, (line, *expected) in commands.items():
            self._stage = stage
            if not self._pipelining:
                self._timed().putcmd(line)
            self._expect(*expected)
        content = envelope.content.replace(b"\n.", b"\n..").removesuffix(b"\r\n")
        smtp = self._timed()
        self._stage = Stage.SENT
        smtp.send(content + b"\r\n.\r\n")
        self._expect(250)

    def _connect(self) -> None:
        relay = self._relay
        where = (relay.host, relay.port, relay.our_name)
        if relay.implicit_tls:
            self._smtp = smtplib.SMTP_SSL(*where, timeout=self._time_left(), context=relay.tls)
        else:
            self._smtp = smtplib.SMTP(*where, timeout=self._time_left())
            if relay.tls:
                self._timed().starttls(context=relay.tls)
        self._timed().ehlo_or_helo_if_needed()
        self._pipelining = self._timed().has_extn("pipelining")
        if relay.login:
            self._timed().login(*relay.login)

    def _expect(self, *expected: int) -> None:
        code, text = self._timed().getreply()
        if code not in expected:
            raise smtplib.SMTPResponseException(code, text)

    def _reset(self, *, keep: bool) -> None:
        with suppress(OSError):
            if keep and self._timed().rset()[0] == 250:
                return
        self.close()

    def _has_time(self) -> bool:
        return time.monotonic() < self._until

    def _time_left(self) -> float:
        left = self._until - time.monotonic()
        if left <= 0:
            raise TimeoutError("timed out")
        return left

    def _timed(self) -> smtplib.SMTP:
        """The connection, allowed only what is left of this message's time."""
        if self._smtp is None or self._smtp.sock is None:
            raise smtplib.SMTPServerDisconnected("The connection is closed.")
        self._smtp.sock.settimeout(self._time_left())
        return self._smtp


def _broken(error: OSError, stage: Stage, *, timed_out: bool) -> Outcome:
    detail = clean(error)
    if stage is Stage.SENT:
        return Outcome(Result.UNKNOWN, "timeout" if timed_out else "disconnected", detail)
    if type(error) in (smtplib.SMTPNotSupportedError, smtplib.SMTPException):
        # The relay offers no STARTTLS, or no way to log in.
        return Outcome(Result.MISCONFIGURED, "not_supported", detail, provider_wide=True)
    if isinstance(error, ssl.SSLError):
        return Outcome(Result.RETRY, "tls", detail)
    return Outcome(Result.RETRY, "connect_timeout" if timed_out else "connect", detail)


def _refused(refusal: smtplib.SMTPResponseException, stage: Stage, *, own_sender: bool) -> Outcome:
    code, words = refusal.smtp_code, refusal.smtp_error
    text = clean(words.decode(errors="replace") if isinstance(words, bytes) else words)
    if not 400 <= code < 600:
        result = Result.UNKNOWN if stage is Stage.SENT else Result.RETRY
        return Outcome(result, "unreadable_reply", text)
    enhanced = match[0] if (match := ENHANCED_CODE.match(text)) else ""
    result = _classify(code, enhanced, stage)
    # Until RCPT the relay has seen nothing of the message but its sender.
    before_message = stage is Stage.CONNECT or (stage is Stage.MAIL and own_sender)
    return Outcome(
        result,
        enhanced or str(code),
        f"{code} {text}",
        provider_wide=result is Result.MISCONFIGURED and before_message,
    )


def _classify(code: int, enhanced: str, stage: Stage) -> Result:
    if code < 500:
        return Result.RETRY
    if stage is Stage.RCPT and enhanced in NO_SUCH_RECIPIENT:
        return Result.DEAD_ADDRESS
    if enhanced in ("5.2.2", "5.3.4") or enhanced.startswith("5.6."):
        return Result.BAD_MESSAGE
    if stage in (Stage.CONNECT, Stage.MAIL) or code in LOGIN_NEEDED:
        return Result.MISCONFIGURED
    if enhanced.startswith("5.7.") or enhanced in BAD_SENDER:
        return Result.MISCONFIGURED
    return Result.BAD_MESSAGE
