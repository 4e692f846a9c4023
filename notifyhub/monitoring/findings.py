"""What is wrong right now. Each check reads a bounded number of rows, and only PostgreSQL."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from notifyhub import queues
from notifyhub.campaigns.models import Campaign
from notifyhub.delivery.models import Delivery, Lane
from notifyhub.delivery.statuses import WAITING, Status
from notifyhub.durations import format_duration
from notifyhub.monitoring.config import Config
from notifyhub.monitoring.models import Heartbeat, Kind
from notifyhub.providers import breaker
from notifyhub.providers.config import configured_providers

DEAD_LETTERS_READ = 1000  # the oldest; more only if the depth's threshold is higher


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    detail: str
    subject: str = ""
    # After everything was down, workers get this long to catch up before the alert may start.
    grace: timedelta = timedelta()


def findings(config: Config, now: datetime) -> list[Finding]:
    checks = (_dead_letters, _providers, _high_queues, _beat, _campaigns)
    return [finding for check in checks for finding in check(config, now)]


def _dead_letters(config: Config, now: datetime) -> Iterator[Finding]:
    most = max(DEAD_LETTERS_READ, config.dead_depth)
    dead = Delivery.objects.filter(status=Status.DEAD).order_by("id")
    letters = list(dead.values_list("reason", "updated_at")[:most])
    if not letters:
        return
    reasons = Counter(reason for reason, _ in letters).most_common()
    holds = (
        f"The dead-letter queue holds {len(letters):,}{' or more' if len(letters) == most else ''}"
        f" ({', '.join(f'{count:,} {reason}' for reason, count in reasons)})."
    )
    if len(letters) >= config.dead_depth:
        yield Finding(Kind.DEAD_LETTER_DEPTH, holds)
    if now - min(died_at for _, died_at in letters) >= config.dead_age:
        waited = f"The oldest has waited more than {format_duration(config.dead_age)}."
        yield Finding(Kind.DEAD_LETTER_AGE, f"{holds} {waited}")


def _providers(config: Config, now: datetime) -> Iterator[Finding]:
    states = breaker.states([provider.name for provider in configured_providers()])
    for name, state in states.items():
        if state.opened_at and now - state.opened_at >= config.breaker_after:
            detail = f"Its breaker opened at {clock(state.opened_at)}, on {state.last_error}."
            yield Finding(Kind.BREAKER_OPEN, detail, name)
        elif state.throttled_until and state.throttled_until - now > config.stall_after:
            detail = f"It has told us to send nothing until {clock(state.throttled_until)}."
            yield Finding(Kind.BREAKER_OPEN, detail, name)
        if state.misconfigured_at and now - state.misconfigured_at < config.configuration_for:
            detail = f"It answered {state.configuration_error} at {clock(state.misconfigured_at)}."
            yield Finding(Kind.CONFIGURATION_ERROR, detail, name)


def _high_queues(config: Config, now: datetime) -> Iterator[Finding]:
    late = Delivery.objects.filter(status__in=WAITING, due_at__lte=now - config.stall_after)
    for queue in queues.HIGH:
        # A lane at a time, so that each is one probe of the index.
        firsts = [
            due_at
            for lane in Lane
            for due_at in late.filter(queue=queue, lane=lane)
            .order_by("due_at")
            .values_list("due_at", flat=True)[:1]
        ]
        if firsts:
            detail = f"A delivery that was due at {clock(min(firsts))} is still waiting."
            yield Finding(Kind.QUEUE_STALLED, detail, queue, grace=config.stall_after)


def _beat(config: Config, now: datetime) -> Iterator[Finding]:
    last = Heartbeat.objects.values_list("at", flat=True).first()
    if last is None or now - last >= config.beat_after:
        when = f"since {clock(last)}" if last else "yet"
        detail = f"No scheduled task has run {when}. Check beat, Redis and the control worker."
        yield Finding(Kind.BEAT_SILENT, detail, grace=config.beat_after)


def _campaigns(config: Config, now: datetime) -> Iterator[Finding]:
    halted = Campaign.objects.filter(halted=True).values_list("id", "name", "status_detail")
    for campaign_id, name, detail in halted:
        yield Finding(Kind.CAMPAIGN_HALTED, f'"{name}" is paused. {detail}', str(campaign_id))


def clock(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"
