"""The middleware that continues a producer's trace."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from opentelemetry.trace import StatusCode

from notifyhub.core.telemetry import traces

Respond = Callable[[HttpRequest], HttpResponseBase]


def route_of(request: HttpRequest) -> str:
    """The pattern and not the path, which may hold a device token or a signed link."""
    return f"/{request.resolver_match.route}" if request.resolver_match else ""


def traced(respond: Respond) -> Respond:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith("/api/v1/"):
            return respond(request)
        with traces.serving(traces.well_formed(request.META.get("HTTP_TRACEPARENT", ""))) as span:
            response = respond(request)
            if span:
                method, route = request.method or "", route_of(request)
                span.update_name(f"{method} {route}" if route else "request")
                span.set_attribute("http.request.method", method)
                span.set_attribute("http.route", route)
                span.set_attribute("http.response.status_code", response.status_code)
                if response.status_code >= 500:
                    span.set_status(StatusCode.ERROR)
            return response

    return middleware
