"""The home page's plots, as data for the Chart.js that comes with unfold."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle
from typing import Any

from notifyhub.console.templatetags.support import lapse
from notifyhub.monitoring.backlogs import Backlog
from notifyhub.monitoring.health import CampaignHealth, ProviderHealth
from notifyhub.monitoring.rollups import BUCKETS, Name, Series, Span, Sums
from notifyhub.providers.outcomes import Result
from notifyhub.providers.receipts import Report
from preferences.models import Channel

COLOURS = ("#8b5cf6", "#f97316", "#0ea5e9", "#ef4444", "#10b981", "#eab308", "#94a3b8")
INK, RULE = "#8b93a1", "#8b93a133"  # legible in both themes
MOST_CODES = 6

Values = Sequence[float | None]


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    summary: str  # also what a screen reader gets
    labels: Sequence[str]
    series: Mapping[str, Values]
    unit: str = ""  # one that Intl.NumberFormat knows
    kind: str = "line"
    right: str = ""  # the series that uses the right-hand axis

    @property
    def empty(self) -> bool:
        return all(value is None for values in self.series.values() for value in values)

    @property
    def data(self) -> str:
        look = {"borderWidth": 2 if self.kind == "line" else 0, "pointRadius": 1.5}
        datasets = [
            {"label": name, "data": values, "borderColor": colour, "backgroundColor": colour}
            | {"yAxisID": "right" if name == self.right else "y", "maxBarThickness": 32}
            | look
            for (name, values), colour in zip(self.series.items(), cycle(COLOURS))
        ]
        return json.dumps({"labels": self.labels, "datasets": datasets})

    @property
    def options(self) -> str:
        number: dict[str, Any] = {"maximumSignificantDigits": 3}
        if self.unit:
            number |= {"style": "unit", "unit": self.unit, "unitDisplay": "narrow"}
        ticks = {"color": INK, "maxTicksLimit": 6, "maxRotation": 0, "autoSkipPadding": 12}
        axis = {"stacked": self.kind == "bar", "border": {"display": False}, "beginAtZero": True}
        numbers = {"format": number} if self.unit else {"precision": 0}
        scales = {
            "x": axis | {"ticks": ticks, "grid": {"display": False}},
            "y": axis | {"ticks": ticks | numbers, "grid": {"color": RULE}},
        }
        if self.unit == "second":  # latencies range from milliseconds to minutes
            scales["y"] |= {"type": "logarithmic", "beginAtZero": False}
        if self.right:
            scales["right"] = scales["x"] | {"position": "right"}
        keys = {"color": INK, "boxWidth": 10, "boxHeight": 10}
        legend = {"display": len(self.series) > 1 or self.kind == "bar", "labels": keys}
        return json.dumps(
            {
                "animation": False,
                "maintainAspectRatio": False,
                "interaction": {"mode": "index", "intersect": False},
                "plugins": {"legend": legend | {"position": "bottom"}},
                "scales": scales,
            }
        )


def of(
    history: Mapping[datetime, Sums], span: Span, providers: Sequence[ProviderHealth], dead: Backlog
) -> list[Plot]:
    labels = [f"{at:%a %H:%M}" if span.length > timedelta(1) else f"{at:%H:%M}" for at in history]
    steps = list(history.values())
    whole: Sums = Counter()
    for sums in steps:
        whole.update(sums)
    return [
        _latency(labels, steps, whole),
        _errors(labels, steps, whole),
        _dead_letters(labels, steps, dead),
        _bad_addresses(labels, steps, whole, providers),
    ]


def unsubscribes(campaigns: Sequence[CampaignHealth]) -> list[tuple[CampaignHealth, float]]:
    """Each campaign with the length of its bar, in percent."""
    longest = max([0.02, *(each.rate for each in campaigns)])
    return [(each, 100 * each.rate / longest) for each in campaigns]


def quantile(sums: Sums, priority: str, share: float) -> float | None:
    """A latency quantile, interpolated in its bucket as Prometheus does, so that the two agree."""
    counts = [sums[Series(Name.LATENCY, priority, str(n))] for n in range(len(BUCKETS) + 1)]
    rank = share * sum(counts)
    if not rank:
        return None
    for bottom, top, count in zip((0, *BUCKETS), BUCKETS, counts, strict=False):
        if rank <= count:
            return round(bottom + (top - bottom) * rank / count, 4)
        rank -= count
    return BUCKETS[-1]


def _latency(labels: list[str], steps: list[Sums], whole: Sums) -> Plot:
    series, said = {}, []
    for priority in ("high", "bulk"):
        if (slowest := quantile(whole, priority, 0.99)) is not None:
            said.append(f"{lapse(timedelta(seconds=slowest))} at {priority} priority")
        for name, share in (("median", 0.5), ("p99", 0.99)):
            series[f"{priority}, {name}"] = [quantile(sums, priority, share) for sums in steps]
    summary = f"99% within {' and '.join(said)}." if said else "Nothing was sent."
    return Plot("Latency from event to provider", summary, labels, series, "second")


def _errors(labels: list[str], steps: list[Sums], whole: Sums) -> Plot:
    codes = [series for series, _ in whole.most_common() if series.name == Name.ERRORS]
    series = {f"{s.subject} {s.label}": [sums[s] for sums in steps] for s in codes[:MOST_CODES]}
    if rest := codes[MOST_CODES:]:
        series["others"] = [sum(sums[s] for s in rest) for sums in steps]
    summary = "No errors."
    if codes:
        total = sum(whole[code] for code in codes)
        summary = f"{total:,} in all, most often {next(iter(series))} ({whole[codes[0]]:,})."
    return Plot("Provider errors by code", summary, labels, series, kind="bar")


def _dead_letters(labels: list[str], steps: list[Sums], dead: Backlog) -> Plot:
    age = "oldest, minutes"
    depths = [*(sums[Series(Name.DEAD_DEPTH)] for sums in steps[:-1]), dead.depth]
    ages = [*(sums[Series(Name.DEAD_AGE)] for sums in steps[:-1]), dead.age.total_seconds()]
    series: dict[str, Values] = {"depth": depths, age: [round(s / 60, 1) for s in ages]}
    summary = "None."
    if dead.depth:
        depth = f"{dead.depth:,}{' or more' * dead.or_more}"
        summary = f"{depth} waiting, the oldest for {lapse(dead.age)}."
    return Plot("Dead letters", summary, labels, series if any(depths) else {}, right=age)


def _bad_addresses(
    labels: list[str], steps: list[Sums], whole: Sums, providers: Sequence[ProviderHealth]
) -> Plot:
    series, said = {}, []
    for name, channel in (("invalid tokens", Channel.PUSH), ("hard bounces", Channel.EMAIL)):
        names = [provider.name for provider in providers if provider.channel == channel]
        series[name] = [_bad_share(sums, names) for sums in steps]
        if (share := _bad_share(whole, names)) is not None:
            said.append(f"{share:.1f}% {name}")
    summary = f"{', '.join(said)}." if said else "No push or email was sent."
    return Plot("Invalid tokens and hard bounces", summary, labels, series, "percent")


def _bad_share(sums: Sums, providers: Collection[str]) -> float | None:
    """The percentage of bad addresses, capped at 100: a bounce may come a step after its send."""

    def count(name: Name, label: str) -> int:
        return sum(sums[Series(name, provider, label)] for provider in providers)

    refused = count(Name.ATTEMPTS, Result.DEAD_ADDRESS)
    bad = refused + count(Name.RECEIPTS, Report.BOUNCED)
    tried = max(refused + count(Name.ATTEMPTS, Result.ACCEPTED), bad)
    return round(100 * bad / tried, 2) if tried else None
