"""Messages and hook requests for adapter tests."""

import math
from uuid import uuid4

from django.utils.datastructures import CaseInsensitiveMapping

from notifyhub.providers.messages import Email, Push, Sms
from notifyhub.providers.receipts import HookRequest
from tests.support.waiting import wait_for

PUBLIC_URL = "https://notify.example.com"


def message_for(adapter, number=0, text="Your order has shipped.", **fields):
    """Each number has an address of its own."""
    id_ = uuid4()
    kind, usual = {
        "push": (
            Push,
            {"address": f"a{number:063x}", "body": text, "collapse_id": str(id_), "receipt": "r"},
        ),
        "email": (Email, {"address": f"ana{number}@example.com", "subject": "Hi", "text": text}),
        "sms": (Sms, {"address": f"+1202555{number:04}", "body": text}),
    }[adapter.channel]
    return kind(**{"id": id_, **usual, **fields})


def send(adapter, **fields):
    [outcome] = adapter.send([message_for(adapter, **fields)])
    return outcome


def arrival(adapter, sandbox, **fields):
    """Send one message and return it as the vendor took it."""
    outcome = send(adapter, **fields)
    assert outcome.result == "accepted", outcome
    return sandbox.messages(adapter.name)[-1]


def carry(transport, adapter, **fields):
    """Send one message over a transport that keeps its connections."""
    transport.start(0, adapter.prepare(message_for(adapter, **fields)), math.inf)
    [(_, outcome)] = transport.collect(20)
    return outcome


def hook_request(url, headers, body, method="POST"):
    return HookRequest(method, url, CaseInsensitiveMapping(headers), body)


def as_request(hook):
    return hook_request(hook.url, hook.headers, hook.body, hook.method)


def receipts_until(adapter, sandbox, last):
    """The vendor's receipts so far, once one of them satisfies `last`."""

    def parsed():
        hooks = sandbox.hooks(adapter.name)
        receipts = [r for hook in hooks for r in adapter.parse_receipts(as_request(hook))]
        return receipts if any(map(last, receipts)) else None

    return wait_for(parsed, timeout=10, what="a receipt")
