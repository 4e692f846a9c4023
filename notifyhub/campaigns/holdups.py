"""Why a running campaign is not sending: an outage, a provider's throttle or an operator's pause.

A stall ends only when a worker next tries its people, so each is checked against its cause.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from notifyhub.campaigns.models import Campaign
from notifyhub.delivery.models import Pause, Run, RunState, Stall
from notifyhub.delivery.statuses import Reason
from notifyhub.providers.models import ProviderState

MET_WITHIN = timedelta(minutes=2)  # longer than any hold for a provider or an operator's pause

Stream = tuple[int, str, str]  # a run, a queue, and the `blocked_by` of its chunks


@dataclass(frozen=True, slots=True)
class Holdup:
    channel: str
    reason: Reason
    waits_for: str  # a provider's name, or a pause's key
    since: datetime


def by_stream(now: datetime, campaign_ids: Collection[UUID] | None = None) -> dict[Stream, Holdup]:
    """People who have not been tried yet wait for the same as the first who were."""
    recent = Stall.objects.filter(
        until__gt=now - MET_WITHIN, run__finished_at=None, run__state=RunState.RUNNING
    )
    if campaign_ids is not None:
        recent = recent.filter(run__campaign_id__in=campaign_ids)
    if not (stalls := list(recent.order_by("since", "id"))):
        return {}
    reasons = causes(now)
    untried = {(stall.run_id, stall.queue, "") for stall in stalls if not stall.blocked_by}
    found = {}
    for stall in stalls:
        if reason := reasons.get(stall.blocked_by):
            holdup = Holdup(stall.queue.partition(".")[0], reason, stall.blocked_by, stall.since)
            found[stall.run_id, stall.queue, stall.blocked_by] = holdup
            if (stream := (stall.run_id, stall.queue, "")) in untried:
                found.setdefault(stream, holdup)
    return found


def with_holdups(campaigns: Sequence[Campaign]) -> Sequence[Campaign]:
    """Set each campaign's `holdups`: one for each channel and cause, the oldest first."""
    found = by_stream(timezone.now(), [campaign.pk for campaign in campaigns])
    runs = Run.objects.filter(id__in={run_id for run_id, *_ in found})
    owners = dict(runs.values_list("id", "campaign_id"))
    for campaign in campaigns:
        own: dict[tuple[str, str], Holdup] = {}
        for (run_id, *_), holdup in found.items():
            if owners[run_id] == campaign.pk:
                own.setdefault((holdup.channel, holdup.waits_for), holdup)
        campaign.holdups = list(own.values())
    return campaigns


def causes(now: datetime) -> dict[str, Reason]:
    """What holds messages up now, by a pause's key or a provider's name."""
    found = {pause.key: Reason.PAUSED for pause in Pause.objects.all()}
    for state in ProviderState.objects.all():
        if state.opened_at:
            found[state.name] = Reason.PROVIDER_DOWN
        elif state.throttled_until and state.throttled_until > now:
            found[state.name] = Reason.RATE_LIMIT
    return found
