"""The scenes, in the order that they are told. To add one, write a function and list it here.

They all play at once, so each has people of its own and makes vendors fail only for those.
"""

from collections import Counter

from notifyhub.delivery.statuses import Status
from notifyhub.local.demo import campaigns, people, products, reach, rides, sending
from notifyhub.local.demo.stage import UNCONFIRMED, Scene, Stage

# Only the processes that a scene needs, since each takes a second or two to start.
PROCESSES = (
    "web",
    "socket",
    "sandbox",
    "beat",
    "control",
    "background",
    "push.high",
    "push.bulk",
    "email.high",
    "email.bulk",
    "sms.high",
    "in_app.high",
    "whatsapp.high",
    "chat.high",
    "webhook.high",
)

SCENES = (
    Scene("One event, every channel", sending.every_channel),
    Scene("A repeated key sends nothing", sending.repeated_key),
    Scene("A retry that succeeds", sending.retry),
    Scene("A dead token is pruned", sending.dead_token),
    Scene("A dead letter is replayed", sending.dead_letter),
    Scene("An opt-out is honoured", people.opt_out),
    Scene("Quiet hours", people.quiet_hours),
    Scene("A frequency cap", people.cap),
    Scene("A message in Spanish", people.spanish),
    Scene("A digest", people.digest),
    Scene("A ride, seen in the app", rides.online),
    Scene("A ride, with the app closed", rides.offline),
    Scene("A browser, Slack, Teams and a webhook", reach.at_work),
    Scene("WhatsApp, or else SMS", reach.whatsapp_first),
    Scene("The followers of a document", products.followers),
    Scene("An abandoned cart, stopped by an order", products.cart),
    Scene("Two tenants", products.tenants),
    Scene("A campaign, and a password reset that overtakes it", campaigns.overtaken),
)


def audit(stage: Stage) -> None:
    """Played last and alone, so it also catches a stray message that came after its scene."""
    notifications = stage.api.every("/notifications")
    deliveries = [delivery for each in notifications for delivery in each["deliveries"]]
    statuses = Counter(delivery["status"] for delivery in deliveries)
    tally = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    stage.say(f"{len(notifications)} notifications made {len(deliveries)} deliveries: {tally}.")
    carried = [delivery for delivery in deliveries if delivery["channel"] != "in_app"]
    delivered = Counter(d["id"] for d in carried if d["status"] == Status.DELIVERED)
    messages = stage.sandbox.messages()
    received = Counter(m.delivery_id for m in messages if m.channel not in UNCONFIRMED)
    sent = sorted(d["channel"] for d in carried if d["status"] == Status.SENT)
    posted = sorted(m.channel for m in messages if m.channel in UNCONFIRMED)
    stage.expect("Destinations, which confirm nothing, have what was sent to them", posted, sent)
    stage.expect("The vendors have every delivered message", list(delivered - received), [])
    stage.expect("They have none twice, and nothing else", list(received - delivered), [])


FINALE = Scene("The log agrees with the vendors", audit)
