"""The data of a campaign's or a broadcast's notifications, which is stored once, on their run."""

from collections.abc import Collection, Mapping
from typing import Any
from uuid import UUID

from notifyhub.catalog.current import current_catalog
from notifyhub.database import instances
from notifyhub.delivery.models import Notification, Run
from templates.locales import fallbacks, matches


def localised(
    data: dict[str, Any], by_locale: Mapping[str, dict[str, Any]], locale: str
) -> dict[str, Any]:
    """`data`, overlaid with the closest locale's keys: for pt-BR, those of pt and then its own."""
    if not by_locale:
        return data
    # `data` counts as the default locale's, or a reader of en-US would get the keys of en-GB.
    closest = matches(locale, (*by_locale, current_catalog().defaults.locale))
    for name in reversed(fallbacks(closest[0])) if closest else ():
        if name in by_locale:
            data = data | by_locale[name]
    return data


def attach_runs(notifications: Collection[Notification]) -> Collection[Notification]:
    """Attach each notification's run, if it has one, and in memory its data. One query at most."""
    wanted = {notification.run_id for notification in notifications} - {None}
    runs = {run.pk: run for run in instances.matching(Run, "id", wanted)}
    for notification in notifications:
        run = runs.get(notification.run_id or 0)
        instances.attach(notification, "run", run)
        if run:
            locale = notification.recipient.locale if notification.recipient else ""
            notification.data = localised(run.data, run.data_by_locale, locale)
            notification.secrets = {} if run.emptied else notification.secrets
    return notifications


def run_ids(campaign_id: UUID) -> list[int]:
    """As a list and not a join, so that a single run's rows are read in the order of its index."""
    return list(Run.objects.filter(campaign_id=campaign_id).values_list("id", flat=True))
