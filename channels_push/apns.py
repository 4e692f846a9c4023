"""Apple Push Notification service, over HTTP/2 with token authentication."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from channels_push.apns_token import ProviderToken
from channels_push.payload import (
    TOO_LARGE,
    apple_alert,
    apple_headers,
    apple_options,
    custom_data,
    fit,
)
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.calls import Call, HttpCall, HttpRequest
from notifyhub.providers.messages import Push
from notifyhub.providers.options import Identifier, Options
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.providers.replies import Reply, by_status, clean, time_or_none

HEX = re.compile(r"[0-9a-fA-F]+")
SHORTEST_TOKEN = 64
DEVELOPMENT_HOSTS = ("api.sandbox.push.apple.com", "api.development.push.apple.com")
NO_DEVICE = "baadf00d" * 8
WRONG_ENVIRONMENT = "The token is invalid, or belongs to Apple's other environment; check `url`."

# These concern the key, the topic, the `url` or a proxy, so every push would get them.
PROVIDER_WIDE = {
    "BadTopic": Result.MISCONFIGURED,
    "MissingTopic": Result.MISCONFIGURED,
    "TopicDisallowed": Result.MISCONFIGURED,
    "ExpiredProviderToken": Result.MISCONFIGURED,
    "InvalidProviderToken": Result.MISCONFIGURED,
    "MissingProviderToken": Result.MISCONFIGURED,
    "BadCertificate": Result.MISCONFIGURED,
    "BadCertificateEnvironment": Result.MISCONFIGURED,
    "Forbidden": Result.MISCONFIGURED,
    "BadEnvironmentKeyIdInToken": Result.MISCONFIGURED,  # as Apple's manual spells it
    "BadEnvironmentKeyInToken": Result.MISCONFIGURED,  # as its servers do
    "UnrelatedKeyIdInToken": Result.MISCONFIGURED,
    "BadPath": Result.MISCONFIGURED,
    "MethodNotAllowed": Result.MISCONFIGURED,
    "DuplicateHeaders": Result.MISCONFIGURED,
    "TooManyProviderTokenUpdates": Result.THROTTLED,
}
REASONS = PROVIDER_WIDE | {
    "Unregistered": Result.DEAD_ADDRESS,
    "ExpiredToken": Result.DEAD_ADDRESS,
    "BadDeviceToken": Result.DEAD_ADDRESS,
    "DeviceTokenNotForTopic": Result.MISCONFIGURED,
    "InvalidPushType": Result.MISCONFIGURED,  # the topic is for another type, such as VoIP
    "BadCollapseId": Result.BAD_MESSAGE,
    "BadExpirationDate": Result.BAD_MESSAGE,
    "BadMessageId": Result.BAD_MESSAGE,
    "BadPriority": Result.BAD_MESSAGE,
    "MissingDeviceToken": Result.BAD_MESSAGE,
    "PayloadEmpty": Result.BAD_MESSAGE,
    "PayloadTooLarge": Result.BAD_MESSAGE,
    "TooManyRequests": Result.THROTTLED,
    "IdleTimeout": Result.RETRY,
    "InternalServerError": Result.RETRY,
    "ServiceUnavailable": Result.RETRY,
    "Shutdown": Result.RETRY,
}


class ApnsOptions(Options):
    team_id: Identifier
    key_id: Identifier
    key_file: Path
    topic: Identifier


class Apns(Adapter):
    channel = "push"
    platform = "apns"
    options_model = ApnsOptions
    default_url = "https://api.push.apple.com"
    http2 = True
    window = 500

    def __init__(self, options: ApnsOptions, public_url: str) -> None:
        super().__init__(options, public_url)
        self._token = ProviderToken(options.key_file, options.key_id, options.team_id)
        self._topic = options.topic
        self._environment_works = False
        # A success at Apple's development host does not show that App Store tokens work there.
        self._is_development = urlsplit(self.url).hostname in DEVELOPMENT_HOSTS

    def prepare(self, message: Push) -> Call | Outcome:
        if not HEX.fullmatch(message.address):
            return Outcome(Result.DEAD_ADDRESS, "BadDeviceToken", "The token is not hexadecimal.")
        if not (message.collapse_id.isascii() and message.collapse_id.isprintable()):
            return Outcome(Result.BAD_MESSAGE, "BadCollapseId", "The collapse id is not ASCII.")
        apns_id = str(message.id)
        body = fit(message, partial(_payload, message, apns_id))
        if body is None:
            return TOO_LARGE
        token = self._token.current()
        headers = [f"{name}: {value}" for name, value in apple_headers(message).items()]
        headers += (
            f"authorization: bearer {token}",
            f"apns-topic: {self._topic}",
            f"apns-id: {apns_id}",
            "content-type: application/json",
        )
        request = HttpRequest(
            self.endpoint, f"{self.url}/3/device/{message.address}", headers, body
        )
        return HttpCall(request, partial(self._read, message.address, apns_id, token))

    def check_credentials(self) -> Outcome:
        """Push to a made-up device, since Apple has no read-only call.

        Apple answers BadDeviceToken only if it accepts the key.
        """
        id = uuid4()
        push = Push(id=id, address=NO_DEVICE, collapse_id=str(id), receipt="", data_only=True)
        [outcome] = self.send([push])
        return Outcome(Result.ACCEPTED) if outcome.code == "BadDeviceToken" else outcome

    def _read(self, address: str, apns_id: str, token: str, reply: Reply) -> Outcome:
        if reply.status == 200:
            self._environment_works = not self._is_development
            return Outcome(Result.ACCEPTED, message_id=apns_id)
        error = reply.json()
        reason = clean(error.get("reason"))
        if reason not in REASONS:
            return _unlisted(reply, reason)
        if reason == "ExpiredProviderToken" and self._token.renew(token):
            return Outcome(Result.RETRY, reason)
        if reason == "BadDeviceToken" and not self._environment_works and _well_formed(address):
            # Pointed at the wrong environment, Apple says this of every good token.
            return Outcome(Result.MISCONFIGURED, reason, WRONG_ENVIRONMENT)
        return Outcome(
            REASONS[reason],
            reason,
            retry_after=reply.retry_after(),
            dead_since=time_or_none(error.get("timestamp"), per_second=1000),
            provider_wide=reason in PROVIDER_WIDE,
        )


def _unlisted(reply: Reply, reason: str) -> Outcome:
    if reply.status in (500, 503):
        return Outcome(Result.RETRY, f"http_{reply.status}", reason)
    outcome = by_status(reply, reason)
    # Apple uses 403 only for problems with the key, whatever the reason says.
    return replace(outcome, provider_wide=True) if reply.status == 403 else outcome


def _well_formed(token: str) -> bool:
    return len(token) >= SHORTEST_TOKEN and len(token) % 2 == 0


def _payload(push: Push, delivery_id: str, title: str, body: str) -> dict[str, Any]:
    payload = custom_data(push, delivery_id)
    aps = payload["aps"] = apple_options(push)
    if not push.data_only:
        aps["alert"] = apple_alert(title, body)
        if push.image:
            payload["image"] = push.image
    return payload
