"""Finding what is due in the runs, and making each one's share of it claimable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from django.conf import settings

from notifyhub.campaigns import sql
from notifyhub.campaigns.models import Campaign
from notifyhub.campaigns.pacing import rated_chunks
from notifyhub.campaigns.pacing.sharing import LONG_STEP, STEP, Memory, Step, Stream
from notifyhub.core.durations import parse_rate
from notifyhub.delivery.models import Run
from notifyhub.delivery.queue import leases

# With no rate, chunks need no pacing. So many are kept claimable that no step is ever waited for.
CHUNKS_AHEAD = 250


@dataclass(frozen=True)
class Released:
    memory: Memory
    queues: set[str]  # on which something was released
    busy: set[int]  # the runs that had something due
    supplied: set[int]  # the runs that have chunks ahead of the workers, or are stalled
    may_rest: bool  # every stream is stalled


class Standing(NamedTuple):
    is_stalled: bool
    deliveries_ahead: int
    chunks_ahead: int


def release(runs: Sequence[Run], memory: Memory, now: datetime) -> Released:
    standings = _standings(runs, now)
    ahead = {stream: 0 if s.is_stalled else s.deliveries_ahead for stream, s in standings.items()}
    step = Step(memory, now.timestamp(), list(standings), ahead)
    for stream, standing in standings.items():
        if stream.rates and standing.chunks_ahead:
            rated_chunks.take_back(stream)
    # At least one, to tell a stream that waits for room from one with nothing due.
    wanted = {s: max(1, step.room(s)) for s in standings if not standings[s].is_stalled}
    found = sql.run("paced_due", rows=_rows(wanted), most_chunks=CHUNKS_AHEAD, now=now)
    rows, people = (dict(zip(wanted, [each[i] for each in found], strict=True)) for i in (0, 1))
    due = {s: amount for s in wanted if (amount := rows[s] + (people[s] if s.rates else 0))}

    granted = step.share(due)
    if of_rows := {s: amount for s in granted if (amount := min(granted[s], rows[s]))}:
        sql.run("paced_release", rows=_rows(of_rows), suspect_after=leases.SUSPECT_AFTER, now=now)
    for stream in granted:
        if (left := granted[stream] - rows[stream]) > 0:
            step.correct(stream, rated_chunks.release(stream, left, now) - left)
    unrated = [stream for stream in wanted if people[stream] and not stream.rates]
    room = {s: n for s in unrated if (n := CHUNKS_AHEAD - standings[s].chunks_ahead) > 0}
    if room:
        sql.run("release_chunks", rows=_rows(room), now=now)

    return Released(
        step.memory if due else replace(step.memory, pause=LONG_STEP if unrated else STEP),
        queues={stream.queue for stream in (*granted, *room)},
        busy={stream.run for stream in (*due, *unrated)},
        may_rest=bool(standings) and not wanted,
        supplied={s.run for s, each in standings.items() if each.is_stalled or each.chunks_ahead},
    )


def rates_for(campaign: Campaign, region: str) -> dict[str, float]:
    """The limits on a campaign's messages to one region, each under a name that others share."""
    rates = {
        f"campaign {campaign.pk}": parse_rate(campaign.rate) if campaign.rate else None,
        "bulk": settings.BULK_RATE,
        f"region {region}": settings.REGION_RATES.get(region),
    }
    return {limit: rate for limit, rate in rates.items() if rate}


def _standings(runs: Sequence[Run], now: datetime) -> dict[Stream, Standing]:
    campaigns = Campaign.objects.only("rate").in_bulk({run.campaign_id for run in runs})
    owners = {run.pk: campaigns[run.campaign_id] for run in runs}
    standings = {}
    for run, queue, region, blocked_by, *standing in sql.run(
        "paced_ahead", runs=sql.array(owners), now=now
    ):
        rates = rates_for(owners[run], region)
        stream = Stream(str(owners[run].pk), run, queue, region, rates, blocked_by)
        standings[stream] = Standing(*standing)
    return standings


def _rows(amounts: Mapping[Stream, int]) -> str:
    return sql.rows(vars(stream) | {"amount": amount} for stream, amount in amounts.items())
