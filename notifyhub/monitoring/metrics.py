"""Metrics in Prometheus's format. Every process reports the same values."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from django.conf import settings
from django.utils import timezone
from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from notifyhub.core import queues
from notifyhub.database import replica
from notifyhub.delivery.intake.submissions import INBOX
from notifyhub.delivery.models import Pause, PauseScope
from notifyhub.delivery.queue import backpressure
from notifyhub.monitoring import backlogs, health, rollups, waiting
from notifyhub.monitoring.models import Alert, Kind, Progress
from notifyhub.monitoring.rollups import BUCKETS, Name, Series, Sums
from notifyhub.monitoring.waiting import causes
from notifyhub.monitoring.waiting.causes import LATE, OF_BACKGROUND, OF_OUTBOX, PLANNED, Cause
from notifyhub.providers.outcomes import Result
from notifyhub.providers.receipts import Report
from preferences.models import Channel

PRIORITIES = ("high", "bulk")
CAUSES: dict[str, Sequence[Cause]] = {
    **dict.fromkeys(queues.SENDING, LATE + PLANNED),
    queues.CALLBACKS: OF_OUTBOX,
    queues.BACKGROUND: OF_BACKGROUND,
}

Values = Mapping[tuple[str, ...], float]  # by the values of the labels


class Figures(Collector):
    def __init__(self) -> None:
        self.now = timezone.now()
        self.providers = health.providers(self.now)

    def collect(self) -> Iterator[Metric]:
        totals = rollups.totals(*Name)
        yield _latency(totals)
        yield from self._traffic(totals)
        yield from self._backlogs()
        yield from self._waits()
        yield from self._troubles()
        yield from _campaigns()
        if settings.REPLICA_DATABASE:
            in_use: Values = {(): replica.is_in_use()}
            yield _gauge("replica_in_use", "0 while the primary answers for it.", "", in_use)

    def _traffic(self, totals: Sums) -> Iterator[Metric]:
        channels = {provider.name: provider.channel for provider in self.providers}

        def by_provider(name: Name, usual: Sequence[str] = ()) -> Values:
            # Zeros, since Prometheus sees no increase in a counter that first appears at 1.
            amounts = {(provider, label): 0 for provider in channels for label in usual}
            amounts |= {(s.subject, s.label): n for s, n in totals.items() if s.name == name}
            known = channels | {INBOX: Channel.IN_APP.value}
            return {(known.get(who, ""), who, label): n for (who, label), n in amounts.items()}

        attempts = by_provider(Name.ATTEMPTS, list(Result))
        receipts = by_provider(Name.RECEIPTS, [Report.DELIVERED, Report.BOUNCED, Report.COMPLAINED])
        errors = by_provider(Name.ERRORS)
        outcomes: Values = {s[1:]: n for s, n in totals.items() if s.name == Name.OUTCOMES}
        yield _counter("attempts", "Requests to providers.", "channel provider result", attempts)
        yield _counter("receipts", "Reports on messages.", "channel provider report", receipts)
        yield _counter("provider_errors", "Errors by code.", "channel provider code", errors)
        yield _counter("outcomes", "Moves to a final status.", "status reason", outcomes)

    def _backlogs(self) -> Iterator[Metric]:
        due, dead = backlogs.of_queues(self.now), backlogs.of_dead_letters(self.now)
        depths: Values = {(queue,): due[queue].depth for queue in due}
        ages: Values = {(queue,): due[queue].age.total_seconds() for queue in due}
        dead_age = dead.age.total_seconds()
        yield _gauge("queue_depth", "Deliveries that are due.", "queue", depths)
        yield _gauge("queue_age_seconds", "How long the oldest has been due.", "queue", ages)
        yield _gauge("dead_letters", "Deliveries in the dead-letter queue.", "", {(): dead.depth})
        yield _gauge("dead_letter_age_seconds", "How long the oldest is dead.", "", {(): dead_age})
        behind: Values = {(): backlogs.archive_age(self.now).total_seconds()}
        yield _gauge("archive_age_seconds", "How far behind the archiver is.", "", behind)

    def _waits(self) -> Iterator[Metric]:
        waits = causes.totals(waiting.read(self.now), lambda wait: (wait.queue, wait.cause.value))
        counts: dict[tuple[str, ...], float] = {(q, c.value): 0 for q in CAUSES for c in CAUSES[q]}
        ages = counts.copy()
        for labels, wait in waits.items():
            counts[labels], ages[labels] = wait.count, (self.now - wait.since).total_seconds()
        share = backpressure.bulk_share().fraction
        yield _gauge("waiting", "Deliveries and other work that wait.", "queue reason", counts)
        yield _gauge("waiting_age_seconds", "How long the oldest has.", "queue reason", ages)
        yield _gauge("bulk_share", "Under 1 while bulk work backs off.", "", {(): share})

    def _troubles(self) -> Iterator[Metric]:
        breakers: Values = {(p.channel, p.name): bool(p.opened_at) for p in self.providers}
        failures: Values = {(p.channel, p.name): p.failures for p in self.providers}
        kinds = Counter(Alert.objects.filter(cleared_at=None).values_list("kind", flat=True))
        stored = [kind for kind in Kind.values if kind not in (Kind.DATABASE, Kind.TEST)]
        alerts: Values = {(kind,): kinds[kind] for kind in stored}
        scopes = Counter(Pause.objects.values_list("scope", flat=True))
        pauses: Values = {(scope,): scopes[scope] for scope in PauseScope.values}
        summed = Progress.objects.values_list("at", flat=True).first() or rollups.EPOCH
        behind = (self.now - summed).total_seconds()
        yield _gauge("breaker_open", "1 while a breaker is open.", "channel provider", breakers)
        yield _gauge("provider_failures", "Failures in a row.", "channel provider", failures)
        yield _gauge("open_alerts", "Built-in alerts that are open.", "kind", alerts)
        yield _gauge("pauses", "Pauses that operators have set.", "scope", pauses)
        yield _gauge("rollup_age_seconds", "How far behind the counters are.", "", {(): behind})


def exposition() -> bytes:
    return generate_latest(Figures())


def _latency(totals: Sums) -> Metric:
    family = HistogramMetricFamily(
        "notifyhub_latency_seconds", "From event to provider.", labels=["priority"]
    )
    tops = [*(str(float(top)) for top in BUCKETS), "+Inf"]
    for priority in PRIORITIES:
        counts = (totals[Series(Name.LATENCY, priority, str(n))] for n in range(len(tops)))
        seconds = totals[Series(Name.LATENCY_MS, priority)] / 1000
        family.add_metric([priority], list(zip(tops, accumulate(counts), strict=True)), seconds)
    return family


def _campaigns() -> Iterator[Metric]:
    latest = {(str(each.campaign.pk), each.campaign.name): each for each in health.campaigns()}
    sent: Values = {labels: each.sent for labels, each in latest.items()}
    left: Values = {labels: each.unsubscribed for labels, each in latest.items()}
    yield _gauge("campaign_sent", "Of the latest campaigns.", "campaign name", sent)
    yield _gauge("campaign_unsubscribed", "Of the latest campaigns.", "campaign name", left)


def _counter(name: str, about: str, labels: str, values: Values) -> Metric:
    return _filled(CounterMetricFamily(f"notifyhub_{name}", about, labels=labels.split()), values)


def _gauge(name: str, about: str, labels: str, values: Values) -> Metric:
    return _filled(GaugeMetricFamily(f"notifyhub_{name}", about, labels=labels.split()), values)


def _filled(family: CounterMetricFamily | GaugeMetricFamily, values: Values) -> Metric:
    for labels, value in sorted(values.items()):
        family.add_metric(labels, value)
    return family
