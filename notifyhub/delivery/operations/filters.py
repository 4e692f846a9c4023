"""Choosing deliveries by what they are, for cancelling and for the dead-letter queue."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q, QuerySet

from notifyhub.delivery.models import Delivery, Run

LOOKUPS = {
    "ids": "id__in",
    "type": "notification__type",
    "types": "notification__type__in",
    "producer": "notification__producer__name",
    "producer_id": "notification__producer",
    "campaign": "notification__run__campaign_id",
    "broadcast": "notification__run__broadcast",
    "tenant": "notification__tenant",
    "channel": "channel",
    "provider": "provider",
    "reason": "reason",
    "since": "notification__created_at__gte",
    "until": "notification__created_at__lt",
}
RUN_LOOKUPS = {
    "type": "type",
    "types": "type__in",
    "producer": "producer__name",
    "producer_id": "producer",
    "campaign": "campaign_id",
    "broadcast": "broadcast",
    "tenant": "tenant",
    "since": "started_at__gte",
    "until": "started_at__lt",
}

Filter = Mapping[str, Any]


def matching(conditions: Filter) -> QuerySet[Delivery]:
    """In the queue, which has every delivery that is open or dead and has a row."""
    return Delivery.objects.filter(condition_of(conditions))


def condition_of(conditions: Filter) -> Q:
    return Q(**{LOOKUPS[name]: value for name, value in conditions.items()})


def matching_runs(conditions: Filter) -> QuerySet[Run]:
    """The runs whose notifications match. Conditions on a delivery are left to the caller."""
    wanted = conditions.keys() & RUN_LOOKUPS
    return Run.objects.filter(**{RUN_LOOKUPS[name]: conditions[name] for name in wanted})
