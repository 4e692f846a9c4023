"""/metrics, for Prometheus."""

from typing import Any

from django.http import HttpResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from rest_framework.request import Request

from notifyhub.api.views.base import ProducerView
from notifyhub.monitoring.metrics import exposition
from notifyhub.producers.models import KeyScope


class Metrics(ProducerView):
    schema = None
    scopes = (KeyScope.READ, KeyScope.OPERATE)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Ignore `Accept`: only errors are JSON, and a scraper need not accept JSON."""
        return super().perform_content_negotiation(request, force=True)

    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)
