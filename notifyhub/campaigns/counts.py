"""A campaign's live counts. Reading them costs the same at any size."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from notifyhub.campaigns import sql
from notifyhub.campaigns.models import Campaign
from notifyhub.delivery.models import Run
from notifyhub.delivery.statuses import Status
from notifyhub.providers.receipts import Report

REPORTS = (Report.OPENED, Report.CLICKED, Report.BOUNCED, Report.COMPLAINED, Report.UNSUBSCRIBED)


@dataclass(frozen=True)
class Counts:
    """Deliveries on each channel, by status and by what has been reported of them."""

    channels: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @property
    def statuses(self) -> dict[str, int]:
        return self._summed(Status.values)

    @property
    def engagement(self) -> dict[str, int]:
        return self._summed(REPORTS)

    def _summed(self, names: Collection[str]) -> dict[str, int]:
        return {str(name): sum(found[name] for found in self.channels.values()) for name in names}


def of_run(run: Run) -> Counts:
    counts = Counts()
    for _, channel, name, amount in sql.run("run_counts", runs=sql.array([run.pk])):
        counts.channels[channel][name] += amount
    return counts


def with_counts(campaigns: Sequence[Campaign]) -> Sequence[Campaign]:
    """Give each its `counts`, over all of its runs."""
    counts = {campaign.pk: Counts() for campaign in campaigns}
    owners = dict(Run.objects.filter(campaign_id__in=counts).values_list("id", "campaign_id"))
    for run_id, channel, name, amount in sql.run("run_counts", runs=sql.array(owners)):
        counts[owners[run_id]].channels[channel][name] += amount
    for campaign in campaigns:
        campaign.counts = counts[campaign.pk]
    return campaigns


def fold() -> set[int]:
    """Add up what senders have appended. Returns the runs whose counts have changed."""
    return {run_id for (run_id,) in sql.run("fold_tallies")}
