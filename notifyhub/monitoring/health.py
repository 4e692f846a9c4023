"""The current state of providers and campaigns, for the home page and /metrics."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from notifyhub.campaigns.counts import with_counts
from notifyhub.campaigns.models import Campaign
from notifyhub.delivery.models import Pause, PauseScope, Run
from notifyhub.delivery.statuses import ARRIVED
from notifyhub.providers import breaker
from notifyhub.providers.config import configured_providers
from notifyhub.providers.models import ProviderState
from notifyhub.providers.receipts import Report

LATEST_CAMPAIGNS = 10
LATEST_RUNS = 200  # searched to find the latest campaigns
RECENT = timedelta(minutes=15)  # how long a provider's failure is shown


@dataclass(frozen=True, slots=True)
class ProviderHealth:
    name: str
    channel: str
    opened_at: datetime | None  # when its breaker opened
    last_error: str
    throttled_until: datetime | None
    paused: bool
    failures: int  # since it last took a message
    failed_at: datetime | None
    failing: bool  # failed recently; an idle standby's old failures do not count
    refusal: str  # a recent configuration error
    rate: float | None


@dataclass(frozen=True, slots=True)
class CampaignHealth:
    campaign: Campaign
    sent: int
    unsubscribed: int

    @property
    def rate(self) -> float:
        return self.unsubscribed / self.sent if self.sent else 0


def providers(now: datetime) -> list[ProviderHealth]:
    configured = configured_providers()
    states = breaker.states([provider.name for provider in configured])
    paused = set(Pause.objects.filter(scope=PauseScope.PROVIDER).values_list("name", flat=True))
    found = []
    for provider in configured:
        state = states.get(provider.name) or ProviderState()
        until, refused = state.throttled_until, state.misconfigured_at
        found.append(
            ProviderHealth(
                provider.name,
                provider.channel,
                state.opened_at,
                state.last_error,
                until if until and until > now else None,
                provider.name in paused,
                state.failures,
                state.failed_at,
                bool(state.failures and state.failed_at and now - state.failed_at < RECENT),
                state.configuration_error if refused and now - refused < RECENT else "",
                provider.options.rate,
            )
        )
    return found


def campaigns() -> list[CampaignHealth]:
    """The campaigns that ran most recently, the latest first."""
    runs = Run.objects.filter(campaign_id__isnull=False).order_by("-started_at", "-id")
    ran = runs.values_list("campaign_id", flat=True)[:LATEST_RUNS]
    ids = list(dict.fromkeys(filter(None, ran)))[:LATEST_CAMPAIGNS]
    named = Campaign.objects.only("name").in_bulk(ids)
    return [
        CampaignHealth(
            campaign,
            sum(campaign.counts.statuses[status] for status in ARRIVED),
            campaign.counts.engagement[Report.UNSUBSCRIBED],
        )
        for campaign in with_counts([named[id] for id in ids if id in named])
    ]
