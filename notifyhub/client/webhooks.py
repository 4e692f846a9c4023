from collections.abc import Mapping

from standardwebhooks import Webhook, WebhookVerificationError

from notifyhub.client.errors import BadWebhook
from notifyhub.client.shapes import Event


def verify_webhook(secret: str, body: bytes, headers: Mapping[str, str]) -> Event:
    """The event, if `body`, exactly as it arrived, was signed in the last five minutes."""
    if not secret.startswith("whsec_") or secret == "whsec_":  # anyone can sign with no secret
        raise ValueError("A webhook's secret starts with whsec_.")
    webhook = Webhook(secret)
    try:
        event: Event = webhook.verify(body, dict(headers.items()))
    except (WebhookVerificationError, ValueError) as error:  # the latter for a garbled header
        raise BadWebhook(str(error)) from None
    return event
