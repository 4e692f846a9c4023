"""Starting runs when their time comes, and finishing them when every delivery is final."""

from datetime import datetime, timedelta
from typing import Any, cast
from uuid import UUID
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from notifyhub.campaigns import beat, checks, sql
from notifyhub.campaigns.audience import parse_audience
from notifyhub.campaigns.errors import InvalidCampaign
from notifyhub.campaigns.models import ACTIVE, Campaign, CampaignStatus, Expansion
from notifyhub.campaigns.schedules import LAST_ZONE, Cron, LocalTime, parse_schedule
from notifyhub.campaigns.zones import zone_of
from notifyhub.catalog.current import catalog_with, current_catalog
from notifyhub.catalog.snapshot import MessageType
from notifyhub.delivery.models import Chunk, Delivery, Run, RunState, Stall
from notifyhub.delivery.queue.wakeups import wake_pacer
from notifyhub.delivery.statuses import OPEN
from notifyhub.inbox.models import RunBatch
from preferences.models import Recipient

BEAT_GRACE = timedelta(seconds=2)  # after which a run that beat has not started counts as missed
HEAD_START = timedelta(minutes=1)  # to read the audience before the first local time comes


def lock(campaign_id: UUID | str) -> Campaign:
    """Lock a campaign. Take this lock before changing a campaign or its runs."""
    return Campaign.objects.select_for_update().get(pk=campaign_id)


def campaign_of(run: Run) -> UUID:
    assert run.campaign_id, "a broadcast's run has no campaign"
    return run.campaign_id


def schedule(campaign: Campaign, now: datetime) -> None:
    """Set a locked campaign's first run, and start it if its time is now."""
    when = parse_schedule(campaign.schedule)
    campaign.next_run_at = when.first(now)
    beat.enter(campaign, when, campaign.next_run_at or now)
    start_if_due(campaign, now)


@transaction.atomic
def start(campaign_id: UUID | str) -> None:
    """What beat calls. Safe to call at any time, and twice at once."""
    start_if_due(lock(campaign_id), timezone.now())


def catch_up(now: datetime) -> None:
    late = Campaign.objects.filter(status__in=ACTIVE, next_run_at__lte=now - BEAT_GRACE)
    for campaign_id in late.values_list("id", flat=True):
        start(campaign_id)


def start_if_due(campaign: Campaign, now: datetime) -> None:
    """Of several occurrences that were missed, only the latest runs."""
    if campaign.status not in ACTIVE or not campaign.next_run_at or campaign.next_run_at > now:
        return
    if errors := checks.sending_errors(campaign, now):
        halt(campaign, f"A run could not start. {InvalidCampaign(errors)}")
        return
    when = parse_schedule(campaign.schedule)
    occurrence = first_due(campaign, now)
    if occurrence - HEAD_START > now:  # the local time has not yet come for anyone in the audience
        campaign.next_run_at = occurrence - HEAD_START
        beat.enter(campaign, when, campaign.next_run_at)
        settle(campaign)
        return
    if has_expired(campaign, occurrence, now):
        zone = zone_of(campaign)
        missed = f"{occurrence.astimezone(zone):%Y-%m-%d %H:%M} {zone}"
        campaign.status_detail = f"The run of {missed} expired unstarted."
    else:
        campaign.status_detail = ""
        _create_run(campaign, occurrence, now)
        wake_pacer()
    campaign.next_run_at = following(campaign, now)
    settle(campaign)


def first_due(campaign: Campaign, now: datetime) -> datetime:
    """When the first message of the run that `next_run_at` stands for is due, or was."""
    assert campaign.next_run_at
    when = parse_schedule(campaign.schedule)
    if not isinstance(when, LocalTime):
        return when.latest(campaign.next_run_at, now)
    people = parse_audience(campaign.audience).recipients(now)
    default = current_catalog().defaults.timezone
    zones = people.order_by().values_list("timezone", flat=True).distinct() or [default]
    return min(when.due(now, ZoneInfo(zone or default)) for zone in zones)


def following(campaign: Campaign, now: datetime) -> datetime | None:
    """The first occurrence after now, unless the campaign has expired by then."""
    time = parse_schedule(campaign.schedule).after(now)
    return None if time and campaign.expires_at and time >= campaign.expires_at else time


def overdue(campaign: Campaign, now: datetime) -> datetime | None:
    """The occurrence whose time has come and whose run has not started, as during a pause."""
    if not campaign.next_run_at or campaign.next_run_at > now:
        return None
    occurrence = first_due(campaign, now)
    return occurrence if occurrence <= now else None


def has_expired(campaign: Campaign, occurrence: datetime, now: datetime) -> bool:
    message_type = catalog_with({campaign.type}).types.get(campaign.type)
    terms = Run(
        occurrence=occurrence,
        lifetime=lifetime(campaign, message_type) if message_type else None,
        deadline=campaign.expires_at,
    )
    expiry = last_expiry(terms, campaign.schedule)
    return expiry is not None and expiry <= now


def lifetime(campaign: Campaign, message_type: MessageType) -> timedelta | None:
    """A single run's `expires_at` replaces the type's expiry. For cron it only ends the series."""
    if campaign.expires_at and not isinstance(parse_schedule(campaign.schedule), Cron):
        return None
    return message_type.expires_after or message_type.default_lifetime


def last_expiry(run: Run, schedule: Any) -> datetime | None:
    """When every delivery of a run has expired, wherever its recipient lives."""
    return run.expiry(parse_schedule(schedule).due(run.occurrence, LAST_ZONE))


def is_over(run: Run, now: datetime) -> bool:
    """Whether a run is cancelled or expired, so that the rest of its audience is not read."""
    expiry = last_expiry(run, run.expansion.schedule)
    return run.state == RunState.CANCELLED or (expiry is not None and expiry <= now)


def settle(campaign: Campaign) -> None:
    """Save a locked campaign, with the status that its runs and schedule give it."""
    if campaign.status in (*ACTIVE, CampaignStatus.FINISHED):
        if campaign.runs.filter(finished_at=None).exists():
            campaign.status = CampaignStatus.RUNNING
        elif campaign.next_run_at:
            campaign.status = CampaignStatus.SCHEDULED
        else:
            campaign.status = CampaignStatus.FINISHED
            beat.withdraw(campaign)
    campaign.save()


def halt(campaign: Campaign, detail: str) -> None:
    """Pause a locked campaign that must not go on until a person has looked."""
    campaign.status, campaign.status_detail, campaign.halted = CampaignStatus.PAUSED, detail, True
    campaign.save()
    campaign.runs.update(state=RunState.PAUSED)


def open_deliveries(run: Run) -> QuerySet[Delivery]:
    """In the order of the index by run, so that the planner never reads the table for them."""
    return Delivery.objects.filter(run=run, status__in=OPEN).order_by("lane", "queue", "region")


def chunks(run: Run) -> QuerySet[Chunk]:
    """In the order of the index by run, like `open_deliveries`."""
    return Chunk.objects.filter(run=run).order_by("state", "queue", "region")


def last_due(run: Run) -> datetime | None:
    """The last due time of what waits for the pacer."""
    [(due_at,)] = sql.run("last_due", run=run.pk)
    return cast(datetime | None, due_at)


def in_inboxes(run: Run) -> QuerySet[RunBatch]:
    return RunBatch.objects.filter(run_id=run.pk)


def review(run: Run, now: datetime) -> None:
    """Finish a run with nothing left, or reopen one where a replay or receipt requeued work."""
    complete = run.expansion.done or is_over(run, now)
    # In this order, since people move from chunks to rows.
    finished = complete and not (
        chunks(run).values("id")[:1] or open_deliveries(run).values("id")[:1]
    )
    if finished and run.state == RunState.CANCELLED and not run.finished_at:
        finished = not in_inboxes(run).exists()
    if finished != bool(run.finished_at):
        with transaction.atomic():
            campaign = lock(campaign_of(run))
            campaign.runs.filter(pk=run.pk).update(finished_at=now if finished else None)
            Stall.objects.filter(run=run).delete()
            if finished:
                in_inboxes(run).delete()
            settle(campaign)


def _create_run(campaign: Campaign, occurrence: datetime, now: datetime) -> None:
    message_type = catalog_with({campaign.type}).types[campaign.type]
    run = Run.objects.create(
        campaign_id=campaign.pk,
        occurrence=occurrence,
        type=campaign.type,
        data=campaign.data,
        data_by_locale=campaign.data_by_locale,
        started_at=now,
        producer_id=campaign.producer_id,
        tenant_id=campaign.tenant_id,
        channels=list(message_type.channels),
        apps=list(message_type.apps),
        lifetime=lifetime(campaign, message_type),
        deadline=campaign.expires_at,
        goes_stale=bool(campaign.expires_at or message_type.expires_after),
        collapse_key=message_type.collapse_key(campaign.data),
        collapse_scope=message_type.scope_for(campaign.producer_id, campaign.tenant_id),
    )
    Expansion.objects.create(
        run=run,
        audience=campaign.audience,
        schedule=campaign.schedule,
        regions=list(settings.REGION_RATES),
        last_id=Recipient.objects.aggregate(last=Max("id"))["last"] or 0,
    )
