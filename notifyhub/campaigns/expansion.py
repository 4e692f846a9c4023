"""Turning a run's audience into notifications and deliveries, in chunks that any worker resumes.

A chunk and the cursor that follows it are committed together.
"""

import json
from datetime import datetime
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from notifyhub.campaigns import runs, sql
from notifyhub.campaigns.audience import Audience, InvalidAudience, parse_audience
from notifyhub.campaigns.models import ACTIVE, Campaign, Expansion
from notifyhub.campaigns.schedules import parse_schedule
from notifyhub.catalog.current import current_catalog
from notifyhub.channels import addressed_by
from notifyhub.core.ids import new_id
from notifyhub.delivery.history.status_events import Move, publish_final_statuses
from notifyhub.delivery.models import Run, RunState
from notifyhub.providers.routing import app_of
from preferences.address_kinds import AddressKind
from preferences.models import Device, Platform

CHUNK = 5000
SMALL_CHUNK = 500
SPAN = 100_000  # user ids looked at for one chunk, so that a sparse audience takes no longer


def expand(run: Run, size: int = CHUNK) -> bool:
    """Write one chunk, unless another process is doing so. Returns whether to go on."""
    try:
        return _expand(run, size)
    except InvalidAudience as error:  # its list was deleted
        with transaction.atomic():
            if (campaign := runs.lock(run.campaign_id)).status in ACTIVE:
                runs.halt(campaign, f"The run cannot go on. {error}")
        return False


@transaction.atomic
def _expand(run: Run, size: int) -> bool:
    free = Expansion.objects.select_for_update(of=["self"], skip_locked=True)
    expansion = free.filter(run=run).exclude(run__state=RunState.CANCELLED).first()
    if expansion is None or expansion.done:
        return False
    end = min(expansion.cursor + SPAN, expansion.last_id)
    audience = _audience(run.started_at, json.dumps(expansion.audience))
    stretch = audience.recipients(run.started_at).filter(id__gt=expansion.cursor, id__lte=end)
    people = list(stretch.order_by("id").values_list("id", "timezone")[:size])
    if people:
        _write(run, expansion, people)
    expansion.cursor = people[-1][0] if len(people) == size else end
    expansion.save(update_fields=["cursor"])
    return not expansion.done


@lru_cache(maxsize=8)
def _audience(started_at: datetime, text: str) -> Audience:
    """Cached per run (by `started_at`), since covering a large polygon takes half a second."""
    return parse_audience(json.loads(text))


def _write(run: Run, expansion: Expansion, people: list[tuple[int, str]]) -> None:
    schedule, default_zone = parse_schedule(expansion.schedule), current_catalog().defaults.timezone

    @cache
    def due(zone: str) -> float:
        return schedule.due(run.occurrence, ZoneInfo(zone or default_zone)).timestamp()

    default_apps = {name: app_of(Device(platform=name)) for name in Platform.values}
    channels = {
        f"{kind}_channels": [name for name in addressed_by(kind) if name in expansion.channels]
        for kind in AddressKind
    }
    now = timezone.now()
    skipped = sql.run(
        "expand",
        run=run.pk,
        type=run.type,
        producer=Campaign.objects.values_list("producer", flat=True).get(pk=run.campaign_id),
        recipients=sql.array(id for id, _ in people),
        dues=sql.array(due(zone) for _, zone in people),
        first=people[0][0],
        last=people[-1][0],
        **channels,
        apps=expansion.apps,
        default_apps=json.dumps(default_apps),
        region_attribute=settings.REGION_ATTRIBUTE,
        regions=expansion.regions,
        lifetime=expansion.lifetime,
        deadline=expansion.deadline,
        goes_stale=expansion.goes_stale,
        collapse_key=expansion.collapse_key,
        collapse_scope=expansion.collapse_scope,
        notification_prefix=new_id().hex[:24],
        delivery_prefix=new_id().hex[:24],
        now=now,
    )
    publish_final_statuses([Move(*row) for row in skipped], now)
