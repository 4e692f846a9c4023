from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from notifyhub.api.problems import Problem
from notifyhub.api.serializers.common import BatchResultsSerializer
from notifyhub.api.serializers.locations import LocationBatchSerializer, LocationSerializer
from notifyhub.api.views.base import ProducerView, batch_response
from notifyhub.campaigns.locations import InvalidLocation, LocationReport, record_locations
from notifyhub.producers.models import KeyScope
from preferences.models import Recipient


class Locations(ProducerView):
    scopes = (KeyScope.USERS,)

    @extend_schema(request=LocationBatchSerializer, responses=BatchResultsSerializer)
    def post(self, request: Request) -> Response:
        """Report up to 1,000 positions. Each has its own result; the newest of a kind is kept."""
        items = self.read(LocationBatchSerializer)["locations"]
        return batch_response(items, LocationSerializer(), _store)


def _store(items: list[dict[str, Any]]) -> list[dict[str, Any] | Problem]:
    users = Recipient.objects.filter(external_id__in=[item["user_id"] for item in items])
    ids = dict(users.values_list("external_id", "id"))
    reports = [_report(ids.get(item.pop("user_id")), item) for item in items]
    record_locations(report for report in reports if isinstance(report, LocationReport))
    return [report if isinstance(report, Problem) else {"status": 200} for report in reports]


def _report(recipient_id: int | None, fields: dict[str, Any]) -> LocationReport | Problem:
    if recipient_id is None:
        return Problem(400, "unknown_user", errors={"user_id": "No such user."})
    fields.setdefault("at", timezone.now())
    try:
        return LocationReport(recipient_id, **fields)
    except InvalidLocation as error:
        return Problem(400, "invalid", errors=error.errors)
