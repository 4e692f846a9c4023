"""Finding what is due in the runs, and making each one's share of it claimable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings

from notifyhub.campaigns import sql
from notifyhub.campaigns.models import Campaign
from notifyhub.campaigns.pacing.sharing import Memory, Step, Stream
from notifyhub.core.durations import parse_rate
from notifyhub.delivery.models import Run
from notifyhub.delivery.queue import leases


@dataclass(frozen=True)
class Released:
    memory: Memory
    queues: set[str]  # on which something was released
    busy: set[int]  # the runs that had something due


def release(runs: Sequence[Run], memory: Memory, now: datetime) -> Released:
    streams = _streams(runs)
    rows = sql.run("paced_ahead", runs=sql.array(run.pk for run in runs))
    unclaimed = {(run, queue, region): amount for run, queue, region, amount in rows}
    ahead = {s: unclaimed.get((s.run, s.queue, s.region), 0) for s in streams}
    step = Step(memory, now.timestamp(), streams, ahead)
    # At least one, to tell a stream that waits for room from one with nothing due.
    wanted = {stream: max(1, step.room(stream)) for stream in streams}
    found = sql.run("paced_due", rows=_rows(wanted), now=now)
    due = {stream: amount for stream, (amount,) in zip(streams, found, strict=True) if amount}
    if granted := step.share(due):
        sql.run("paced_release", rows=_rows(granted), suspect_after=leases.SUSPECT_AFTER, now=now)
    return Released(step.memory, {s.queue for s in granted}, {s.run for s in due})


def rates_for(campaign: Campaign, region: str) -> dict[str, float]:
    """The limits on a campaign's messages to one region, each under a name that others share."""
    rates = {
        f"campaign {campaign.pk}": parse_rate(campaign.rate) if campaign.rate else None,
        "bulk": settings.BULK_RATE,
        f"region {region}": settings.REGION_RATES.get(region),
    }
    return {limit: rate for limit, rate in rates.items() if rate}


def _streams(runs: Sequence[Run]) -> list[Stream]:
    campaigns = Campaign.objects.only("rate").in_bulk({run.campaign_id for run in runs})
    return [
        Stream(
            str(run.campaign_id),
            run.pk,
            f"{channel}.bulk",
            region,
            rates_for(campaigns[run.campaign_id], region),
        )
        for run in runs
        for channel in run.expansion.channels
        for region in {"", *run.expansion.regions}
    ]


def _rows(amounts: Mapping[Stream, int]) -> str:
    return sql.rows(
        {"run": stream.run, "queue": stream.queue, "region": stream.region, "amount": amount}
        for stream, amount in amounts.items()
    )
