"""The webhooks of a Vonage account that is set to the Messages API: JSON, signed by a JWT."""

import hashlib
import json
import time
import uuid
from collections.abc import Mapping
from typing import Any

import jwt

from notifyhub.local.sandbox.credentials import Accounts
from notifyhub.local.sandbox.records import Hook, now

_STATUSES = {"accepted": "submitted", "failed": "undeliverable"}
# What the SMS API's error codes are called here. Any other code is passed on as it is.
_ERRORS = {"1": "1330", "2": "1180", "3": "1190", "6": "1210", "9": "1240", "12": "1260"}


def inbound(sms: Mapping[str, str]) -> dict[str, Any]:
    """An inbound text, given the fields that the SMS API would post."""
    parties = {"from": sms["msisdn"], "to": sms["to"]}
    return _about(sms) | parties | {"message_type": "text", "text": sms["text"]}


def status(receipt: Mapping[str, str]) -> dict[str, Any]:
    """A message's status, given the fields that the SMS API would post."""
    fields = _about(receipt) | {"from": receipt["to"], "to": receipt["msisdn"]}
    fields["status"] = _STATUSES.get(receipt["status"], receipt["status"])
    if "client-ref" in receipt:
        fields["client_ref"] = receipt["client-ref"]
    if (code := receipt["err-code"]) != "0":
        fields["error"] = {"title": _ERRORS.get(code, code), "detail": "It was not delivered."}
    return fields


def sign(url: str, fields: dict[str, Any], accounts: Accounts) -> Hook:
    body = json.dumps(fields, separators=(",", ":"), ensure_ascii=False).encode()
    claims = {
        "iat": int(time.time()),
        "jti": str(uuid.uuid4()),
        "iss": "Vonage",
        "payload_hash": hashlib.sha256(body).hexdigest(),
        "api_key": accounts.vonage_api_key,
    }
    token = jwt.encode(claims, accounts.vonage_signature_secret, "HS256")
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
    return Hook(vendor="vonage", url=url, headers=headers, body=body)


def _about(fields: Mapping[str, str]) -> dict[str, Any]:
    timestamp = f"{now():%Y-%m-%dT%H:%M:%SZ}"
    return {"channel": "sms", "message_uuid": fields["messageId"], "timestamp": timestamp}
