"""The OpenAPI schema and its interactive page. They are public, and the schema is slow to make."""

from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from notifyhub.api.problems import Problem
from notifyhub.core.proxies import caller
from notifyhub.core.throttling import Throttle

RATE = "60/m"


class NotTooOften(BasePermission):
    def has_permission(self, request: Request, view: object) -> bool:
        if wait := Throttle(RATE, "reference", caller(request)).hit():
            raise Problem(429, "rate_limited", f"The limit is {RATE}.", retry_after=wait)
        return True


schema = SpectacularAPIView.as_view(permission_classes=[NotTooOften])
page = SpectacularSwaggerSplitView.as_view(permission_classes=[NotTooOften])
