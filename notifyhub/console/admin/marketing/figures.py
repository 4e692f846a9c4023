"""A campaign in words and figures: who and when, its forecast, and how far it has come."""

from typing import Any

from notifyhub.campaigns.counts import with_counts
from notifyhub.campaigns.forecast import Forecast
from notifyhub.campaigns.models import Campaign, Expansion
from notifyhub.campaigns.schedules import At, Cron, LocalTime, parse_schedule
from notifyhub.console.admin.marketing.audience_form import OPERATORS, POSITIONS, row_of
from notifyhub.console.admin.marketing.schedule_form import DAYS, WEEKLY
from notifyhub.delivery.statuses import ARRIVED, OPEN, Reason, Status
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


def audience_in_words(audience: dict[str, Any]) -> str:
    parts = []
    for condition in map(row_of, audience.get("where", ())):
        parts.append(f"{condition['field']} {OPERATORS[condition['op']]} {condition['value']}")
    for key in sorted(audience.keys() & {"near", "within"}):
        place = audience[key]
        where = "inside the uploaded area"
        if key == "near":
            where = f"within {place['radius_m'] / 1000:g} km of {place['lat']}, {place['lon']}"
        age = f" (reported within {place['max_age']})" if place.get("max_age") else ""
        parts.append(f"{POSITIONS[place.get('kind', 'last')]} is {where}{age}")
    text = f"the list “{audience['list']}”" if "list" in audience else "all users"
    text += " whose " * bool(parts) + " and whose ".join(map(str.strip, parts))
    return text + (
        f", except {audience_in_words(audience['exclude'])}" if "exclude" in audience else ""
    )


def schedule_in_words(campaign: Campaign) -> str:
    schedule = parse_schedule(campaign.schedule)
    if isinstance(schedule, At):
        return f"on {schedule.time:%d %b %Y at %H:%M} UTC"
    if isinstance(schedule, LocalTime):
        return f"on {schedule.clock:%d %b %Y at %H:%M}, by each user's clock"
    if not isinstance(schedule, Cron):
        return "at launch"
    if weekly := WEEKLY.fullmatch(schedule.expression):
        days = ", ".join(name for day, name in DAYS.items() if day in weekly["days"]) or "day"
        return f"every {days} at {weekly['hour']:0>2}:{weekly['minute']:0>2} in {schedule.zone}"
    return f"by the cron expression {schedule.expression} in {schedule.zone}"


def forecast_rows(forecast: Forecast) -> list[dict[str, Any]]:
    return [
        {
            "channel": Channel(name).label,
            "send": found.send,
            "held": [(amount, Reason(why).label) for why, amount in found.held.items()],
            "skipped": [(amount, Reason(why).label) for why, amount in found.skipped.items()],
        }
        for name, found in forecast.channels.items()
    ]


def progress(campaign: Campaign) -> dict[str, Any]:
    counts = with_counts([campaign])[0].counts
    totals = counts.statuses | counts.engagement
    everything = sum(counts.statuses.values())
    done = everything - sum(totals[status] for status in OPEN)
    funnel = {step: sum(totals[name] for name in names) for step, names in FUNNEL.items()}
    columns = STAGES | FUNNEL | TROUBLE
    unfinished = Expansion.objects.filter(run__in=campaign.runs.filter(finished_at=None))
    return {
        "everything": everything,
        "done": done,
        "expanding": any(not one.done for one in unfinished.only("cursor", "last_id")),
        "funnel": [
            (step, amount, funnel["Sent"] and 100 * amount / funnel["Sent"])
            for step, amount in funnel.items()
        ],
        "sent": funnel["Sent"],
        "columns": list(columns),
        "channels": [
            (Channel(channel).label, [sum(found[n] for n in names) for names in columns.values()])
            for channel, found in sorted(counts.channels.items())
        ],
    }
