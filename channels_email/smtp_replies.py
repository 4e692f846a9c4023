"""What a relay's refusal means.

Codes alone cannot say: Exim and SES give no enhanced ones, and Postfix refuses a sender in answer
to RCPT. So the words are read too. Only what is clearly about the address or the message fails it
for good. Any other 5xx is treated as a configuration error, so the message is kept.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from notifyhub.providers.outcomes import Outcome, RefusedStep, Result
from notifyhub.providers.replies import clean

DAILY_QUOTA_PAUSE = 60.0  # seconds; a day's quota is rolling, so some of it comes back soon
ENHANCED_CODE = re.compile(r"[45]\.[0-9]{1,3}\.[0-9]{1,3}\b")


class Stage(Enum):
    CONNECT = auto()  # the greeting, TLS and the login
    MAIL = auto()
    RCPT = auto()
    DATA = auto()
    SENT = auto()  # the final dot has left


@dataclass(frozen=True, slots=True, kw_only=True)
class Addresses:
    sender: str
    own_sender: bool  # the provider's `from`, and not one template's
    recipient: str


class Cause(Enum):
    CONNECTIONS = auto()
    RATE = auto()
    QUOTA = auto()
    NOT_PERMITTED = auto()
    SENDER = auto()
    CONTENT = auto()
    NO_SUCH_ADDRESS = auto()
    MAILBOX = auto()
    UNEXPLAINED = auto()


@dataclass(frozen=True, slots=True)
class Sign:
    """A reply has this cause if it has one of the enhanced codes, or the words."""

    cause: Cause
    codes: Collection[str] = ()
    words: str = ""
    stages: Collection[Stage] = tuple(Stage)
    classes: Collection[int] = (4, 5)  # the first digit of the reply


ABOUT_RECIPIENT = (Stage.RCPT, Stage.DATA, Stage.SENT)
# The first match wins, so faults of ours are listed before faults of the address.
SIGNS = (
    Sign(
        Cause.CONNECTIONS,
        words=r"too many (concurrent |simultaneous )?(smtp )?(connections|sessions)"
        r"|connections? limit|thread limit"
        r"|too many messages (in|for|on|per) (this |one )?(connection|session)",
    ),
    Sign(
        Cause.QUOTA,
        ("5.4.5", "5.1.90", "5.7.232", "5.7.233"),
        r"daily (\w+ ){0,3}(quota|limit)|submissionquotaexceeded|credits exceeded",
    ),
    Sign(
        Cause.NOT_PERMITTED,
        words=r"relay(ing)? (access )?(is )?(denied|not permitted|not allowed|prohibited)"
        r"|(unable|not permitted) to relay|not allowed to send|not in (white|allow)list"
        r"|authentication (is )?required|must issue a starttls",
    ),
    Sign(
        Cause.RATE,
        ("4.4.5", "4.7.28", "4.7.500"),
        r"throttl|rate.?limit|(sending|submission) rate|relay limit|too much mail"
        r"|too many (messages|e?mails|login|sign-in)",
        classes=(4,),
    ),
    Sign(Cause.SENDER, ("4.1.7", "4.1.8", "5.1.7", "5.1.8"), r"sender verif"),
    Sign(
        Cause.CONTENT,
        ("5.2.3", "5.3.4"),
        r"message (file |size )?(is )?(too (big|large|long)|exceeds)|too much mail data",
        stages=(Stage.MAIL, *ABOUT_RECIPIENT),
        classes=(5,),
    ),
    Sign(Cause.SENDER, words=r"\b(sender|from address|mail from|return.path)\b", classes=(5,)),
    Sign(Cause.NO_SUCH_ADDRESS, ("5.1.1", "5.1.2", "5.1.3", "5.1.10"), stages=(Stage.RCPT,)),
    Sign(
        Cause.MAILBOX,
        ("5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10"),
        r"unknown (user|recipient)|(user|recipient) unknown|no such (user|mailbox|recipient)",
        stages=ABOUT_RECIPIENT,
        classes=(5,),
    ),
    # After RCPT, Microsoft 365 uses 5.2.2 for the sender's mailbox, not the recipient's.
    Sign(Cause.MAILBOX, ("5.2.1", "5.2.2"), stages=(Stage.RCPT,)),
    Sign(
        Cause.CONTENT,
        tuple(f"5.6.{detail}" for detail in range(12)),
        r"contains (a virus|malware)|virus (found|detected)|potential security issue",
        stages=ABOUT_RECIPIENT,
        classes=(5,),
    ),
)
# Paired with the reply code, since 454 4.7.0 is a failed login and 421 4.3.2 a shutdown.
BUSY = {(421, "4.7.0"), (432, "4.3.2")}
FOR_GOOD = {
    Cause.NO_SUCH_ADDRESS: Result.DEAD_ADDRESS,
    Cause.MAILBOX: Result.BAD_MESSAGE,
    Cause.CONTENT: Result.BAD_MESSAGE,
}
LOGIN_CODES = (432, 454, 530, 534, 535, 538)
# How relays say that they looked the recipient up, and could not confirm it.
UNCONFIRMED = re.compile(r"unroute?able|domain not found|null ?mx|un(verified|deliverable) address")


class Refusal:
    def __init__(self, code: int, said: bytes | str, stage: Stage, addresses: Addresses) -> None:
        self._code, self._stage, self._addresses = code, stage, addresses
        self._text = clean(said.decode(errors="replace") if isinstance(said, bytes) else said)
        self._enhanced = match[0] if (match := ENHANCED_CODE.match(self._text)) else ""
        self._words = self._relays_own_words()
        self._cause = self._find_cause()

    def outcome(self) -> Outcome:
        if not 400 <= self._code < 600:
            result = Result.UNKNOWN if self._stage is Stage.SENT else Result.RETRY
            return Outcome(result, "unreadable_reply", self._text)
        result = self._result()
        spent = result is Result.THROTTLED and self._cause is Cause.QUOTA
        return Outcome(
            result,
            self._enhanced or str(self._code),
            f"{self._code} {self._text}",
            retry_after=DAILY_QUOTA_PAUSE if spent and self._is_provider_wide() else None,
            provider_wide=result in (Result.MISCONFIGURED, Result.THROTTLED)
            and self._is_provider_wide(),
            refused=self._refused() if result is Result.MISCONFIGURED else None,
        )

    def doubts_only_the_recipient(self) -> bool:
        """Whether another recipient, or this one later, might well be taken."""
        if self._stage is not Stage.RCPT:
            return False
        if self._cause is Cause.UNEXPLAINED:
            return self._code in (450, 451) or bool(UNCONFIRMED.search(self._words))
        return self._cause in (Cause.NO_SUCH_ADDRESS, Cause.MAILBOX)

    def _relays_own_words(self) -> str:
        """The reply without the addresses that it quotes, which could be chosen to look like
        errors."""
        text = self._text.lower()
        for address in (self._addresses.recipient, self._addresses.sender):
            text = text.replace(address.lower(), "")
        domain = re.escape(self._addresses.recipient.rpartition("@")[2].lower())
        return " ".join(re.sub(rf"\S+@\S*|(?<![\w.-]){domain}(?![\w-])", "", text).split())

    def _find_cause(self) -> Cause:
        for sign in SIGNS:
            applies = self._stage in sign.stages and self._code // 100 in sign.classes
            has_words = sign.words and re.search(sign.words, self._words)
            if applies and (has_words or self._enhanced in sign.codes):
                is_address = sign.cause in (Cause.NO_SUCH_ADDRESS, Cause.MAILBOX)
                return Cause.SENDER if is_address and self._quotes_only_sender() else sign.cause
        return Cause.CONNECTIONS if (self._code, self._enhanced) in BUSY else Cause.UNEXPLAINED

    def _quotes_only_sender(self) -> bool:
        quoted = set(re.findall(r"[^\s<>\"(:]+@[\w.-]*\w", self._text.lower()))
        sender, recipient = self._addresses.sender.lower(), self._addresses.recipient.lower()
        return sender in quoted and recipient not in quoted

    def _result(self) -> Result:
        temporary = self._code < 500
        if self._cause in (Cause.CONNECTIONS, Cause.RATE):
            return Result.THROTTLED
        if self._cause is Cause.QUOTA and temporary and self._stage is not Stage.CONNECT:
            return Result.THROTTLED  # not at login, where a quota means an unpaid account
        if self._cause is Cause.UNEXPLAINED and temporary:
            return Result.RETRY
        return FOR_GOOD.get(self._cause, Result.MISCONFIGURED)

    def _refused(self) -> RefusedStep | None:
        if self._cause is Cause.QUOTA:
            return None
        if self._stage is Stage.CONNECT:
            return RefusedStep.LOGIN if self._code in LOGIN_CODES else RefusedStep.CONNECTION
        if self._cause is Cause.NOT_PERMITTED:
            return RefusedStep.RELAYING
        if self._cause is Cause.SENDER or self._stage is Stage.MAIL:
            return RefusedStep.SENDER
        return RefusedStep.RELAYING if self._stage is Stage.RCPT else None

    def _is_provider_wide(self) -> bool:
        """True only if neither the recipient nor a template can be the cause.

        One bad address or campaign must not take the provider away from password resets.
        """
        if self._cause is Cause.CONNECTIONS:
            return False  # the connections that are open still work
        if self._stage is Stage.CONNECT:
            return True
        if not self._addresses.own_sender:
            return False  # Gmail and Microsoft 365 keep a quota for each sender
        if self._stage is Stage.MAIL:
            return self._code != 552  # 552 is about this message's size
        # A limit at RCPT may be that of one mailbox or domain.
        is_limit = self._cause in (Cause.QUOTA, Cause.RATE)
        is_accounts = self._enhanced == "5.4.5" or "throttling failure" in self._words
        return is_limit and (is_accounts or self._stage is not Stage.RCPT)
