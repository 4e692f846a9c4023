"""Types with a fallback chain, for the tests of chains and of collapse keys."""

from tests.support.hub import everywhere

STEPS = [{"channel": "push", "after": "2s"}, {"channel": "sms", "after": "30s"}]
SENT, DELIVERED = ("sent", None), ("delivered", None)
WAITING, NOT_NEEDED = ("scheduled", "fallback"), ("skipped", "not_needed")


def chain(first="in_app", steps=STEPS, category="orders", **settings):
    channels = [first, *(step["channel"] for step in steps)]
    return everywhere(category, channels=channels, **settings) | {
        "channels": [first],
        "fallback": steps,
    }


def go_online(user, app=""):
    """As a gateway would report it. tests/gateway covers real sockets."""
    from uuid import uuid4

    from notifyhub.inbox import presence
    from notifyhub.inbox.models import Connection
    from preferences.models import Recipient

    person, gateway_id = Recipient.objects.get(external_id=user["id"]), uuid4()
    presence.report(gateway_id, [Connection(uuid4(), gateway_id, person.pk, app)])
    return user


def display(hub, push):
    receipt = {"receipt": push.payload["receipt"], "event": "displayed"}
    assert hub.api("POST", "/receipts", receipt).status_code == 204
