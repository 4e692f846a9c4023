"""Pausing a campaign that is doing harm: too many unsubscribes, complaints or bounces."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction

from notifyhub.campaigns import counts, runs
from notifyhub.campaigns.models import ACTIVE, Campaign, Tolerance
from notifyhub.delivery.models import Run
from notifyhub.delivery.statuses import ARRIVED, Status

SHARES = {"unsubscribed": 0.02, "complained": 0.003, "bounced": 0.05}
MIN_SENT = 500  # below this, one or two reports would decide


def settings_of(campaign: Campaign) -> dict[str, Any]:
    return {**SHARES, "min_sent": MIN_SENT, **campaign.guard}


def watch(run: Run) -> None:
    """Pause a run that is over a limit.

    After a resume, that share must double to pause it again.
    """
    active = Campaign.objects.only("guard").filter(status__in=ACTIVE)
    campaign = active.filter(pk=runs.campaign_of(run)).first()
    if campaign is None:
        return
    limits = settings_of(campaign)
    for channel, report, reported, sent in _excesses(run, limits):
        share = reported / sent
        measure = {"run": run, "channel": channel, "report": report}
        if Tolerance.objects.filter(**measure, share__gte=share / 2).exists():
            continue
        detail = (
            f"Of {sent:,} {channel} messages, {reported:,} {report}: {share:.1%}, "
            f"past the guard's {limits[report]:.1%}."
        )
        with transaction.atomic():
            if (campaign := runs.lock(campaign.pk)).status in ACTIVE:
                Tolerance.objects.create(**measure, share=share)
                runs.halt(campaign, detail)
        return


def _excesses(run: Run, limits: dict[str, Any]) -> Iterator[tuple[str, str, int, int]]:
    """Checked per channel, or pushes, which never bounce, would hide a bad list of emails."""
    for channel, found in counts.of_run(run).channels.items():
        sent = sum(found[status] for status in (*ARRIVED, Status.FAILED))
        for report in SHARES:
            limit = limits[report]
            if limit is not None and sent >= limits["min_sent"] and found[report] > limit * sent:
                yield channel, report, found[report], sent
