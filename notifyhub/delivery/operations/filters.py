"""Choosing deliveries by what they are, for cancelling and for the dead-letter queue."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet

from notifyhub.delivery.models import Delivery

LOOKUPS = {
    "ids": "id__in",
    "type": "notification__type",
    "types": "notification__type__in",
    "producer": "notification__producer__name",
    "campaign": "notification__run__campaign_id",
    "channel": "channel",
    "provider": "provider",
    "reason": "reason",
    "since": "notification__created_at__gte",
    "until": "notification__created_at__lt",
}

Filter = Mapping[str, Any]


def matching(conditions: Filter) -> QuerySet[Delivery]:
    return Delivery.objects.filter(**{LOOKUPS[name]: value for name, value in conditions.items()})
