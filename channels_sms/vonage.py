"""Vonage's SMS API: sending, signed delivery receipts and replies."""

import time
from typing import Literal, Self
from urllib.parse import urlencode

from pydantic import Field, model_validator

from channels_sms import vonage_codes as codes
from channels_sms import vonage_hooks as hooks
from channels_sms.keywords import Keywords, SmsOptions
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.calls import Call, HttpCall, HttpRequest, basic_auth
from notifyhub.providers.messages import Sms
from notifyhub.providers.options import Identifier, Secret
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.receipts import BadSignature, HookRequest, Inbound, Receipt
from notifyhub.providers.replies import Reply, by_status, clean, objects
from notifyhub.providers.transfer import ask

SHORTEST_TTL_MS, LONGEST_TTL_MS = 20_000, 604_800_000
LONGEST_CALLBACK = 100


class VonageOptions(SmsOptions):
    api_key: Identifier
    api_secret: Secret | None = None
    signature_secret: Secret | None = None
    signature_method: Literal["md5hash", "md5", "sha1", "sha256", "sha512"] = "md5hash"
    sender: str = Field(alias="from", min_length=1)

    @model_validator(mode="after")
    def _has_a_secret(self) -> Self:
        if not (self.api_secret or self.signature_secret):
            raise ValueError("give api_secret, signature_secret or both")
        return self


class Vonage(Adapter):
    channel = "sms"
    options_model = VonageOptions
    options: VonageOptions
    default_url = "https://rest.nexmo.com"
    window = 25

    def __init__(self, options: VonageOptions, public_url: str) -> None:
        super().__init__(options, public_url)
        takes_callback = self.reaches_hooks and len(self.hook_url) <= LONGEST_CALLBACK
        self.has_receipts = takes_callback and options.signature_secret is not None
        self._keywords = Keywords(options.stop_words, options.start_words)

    def prepare(self, message: Sms) -> Call | Outcome:
        form = {
            "from": self.options.sender.removeprefix("+"),
            "to": message.address.removeprefix("+"),
            "text": message.body.encode(errors="replace").decode(),
            # Sent as `text`, a character outside the GSM alphabet arrives as a question mark.
            "type": "text" if message.is_gsm else "unicode",
            "client-ref": str(message.id),  # comes back in each receipt, under the signature
        }
        if self.has_receipts:
            form["callback"] = self.hook_url
        if message.expires_at:
            milliseconds = int((message.expires_at.timestamp() - time.time()) * 1000)
            form["ttl"] = str(min(max(milliseconds, SHORTEST_TTL_MS), LONGEST_TTL_MS))
        headers = []
        if secret := self.options.api_secret:
            headers.append(basic_auth(self.options.api_key, secret.get_secret_value()))
        else:
            form |= {"api_key": self.options.api_key, "timestamp": str(int(time.time()))}
            form["sig"] = hooks.sign(form, self._signature_secret(), self.options.signature_method)
        body = urlencode(form).encode()
        return HttpCall(HttpRequest(self.endpoint, f"{self.url}/sms/json", headers, body), _read)

    def check_credentials(self) -> Outcome | None:
        if not (secret := self.options.api_secret):
            return None  # the Account API takes no signatures
        login = basic_auth(self.options.api_key, secret.get_secret_value())
        request = HttpRequest(self.endpoint, f"{self.url}/account/get-balance", (login,))
        return ask(HttpCall(request, _read_balance))

    def parse_receipts(self, request: HookRequest) -> list[Receipt]:
        receipt = hooks.receipt(self._verified(request))
        return [receipt] if receipt else []

    def parse_inbound(self, request: HookRequest) -> list[Inbound]:
        fields = self._verified(request)
        if hooks.is_part(fields):
            return []
        return self._keywords.read(str(fields.get("text") or ""), hooks.phone(fields))

    def _verified(self, request: HookRequest) -> hooks.Fields:
        return hooks.verified(request, self._signature_secret(), self.options.signature_method)

    def _signature_secret(self) -> str:
        if self.options.signature_secret is None:
            raise BadSignature(f"{self.name} has no signature_secret")
        return self.options.signature_secret.get_secret_value()


def _read(reply: Reply) -> Outcome:
    """Errors too come as 200, with a status for each part of the message."""
    parts = objects(reply.json().get("messages"))
    if reply.status != 200 or not parts or not all(_status(part) for part in parts):
        return by_status(reply)
    # A handset shows nothing until it has every part, so one refused part decides.
    refused = next((part for part in parts if _status(part) != "0"), None)
    if refused is None:
        return Outcome(Result.ACCEPTED, message_id=clean(parts[0].get("message-id"), 64))
    status, detail = _status(refused), clean(refused.get("error-text"))
    result = codes.result_for(status, detail)
    return Outcome(result, status, detail, provider_wide=status in codes.PROVIDER_WIDE)


def _read_balance(reply: Reply) -> Outcome:
    balance = reply.json().get("value")
    if reply.status != 200 or not isinstance(balance, int | float):
        return by_status(reply)
    return Outcome(Result.ACCEPTED, detail=f"The balance is {balance:.2f} EUR.")


def _status(part: dict[str, object]) -> str:
    status = clean(part.get("status"), 3)
    return status if status.isdecimal() else ""
