"""A campaign's or a broadcast's counts, as their pages show them."""

from typing import Any

from notifyhub.campaigns.delivery_counts import Counts
from notifyhub.delivery.statuses import ARRIVED, OPEN, Status
from preferences.models import Channel

TONES = {"scheduled": "info", "running": "primary", "paused": "warning", "finished": "success"}
STAGES = {
    "Waiting": OPEN,
    "Sent": ARRIVED,
    "Skipped": (Status.SKIPPED,),
    "Failed": (Status.FAILED,),
    "Dead letters": (Status.DEAD,),
}
FUNNEL = {
    "Sent": ARRIVED,
    "Delivered": (Status.DELIVERED,),
    "Opened": ("opened",),
    "Clicked": ("clicked",),
    "Unsubscribed": ("unsubscribed",),
}
TROUBLE = {"Bounced": ("bounced",), "Complained": ("complained",)}


def figures_of(counts: Counts) -> dict[str, Any]:
    totals = counts.statuses | counts.engagement
    everything = sum(counts.statuses.values())
    waiting = sum(totals[status] for status in OPEN)
    funnel = {step: sum(totals[name] for name in names) for step, names in FUNNEL.items()}
    columns = STAGES | FUNNEL | TROUBLE
    return {
        "everything": everything,
        "done": everything - waiting,
        "waiting": waiting,
        "funnel": [
            (step, amount, funnel["Sent"] and 100 * amount / funnel["Sent"])
            for step, amount in funnel.items()
        ],
        "sent": funnel["Sent"],
        "columns": list(columns),
        "channels": [
            (
                Channel(channel).label,
                [(title, sum(found[n] for n in names)) for title, names in columns.items()],
            )
            for channel, found in sorted(counts.channels.items())
        ],
    }
