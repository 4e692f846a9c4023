"""OpenTelemetry spans. A trace crosses the queue as a `traceparent` stored with its notification.

The SDK is loaded only if an endpoint is set: by default it would post to localhost.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
TRACEPARENT = re.compile(r"00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}")
# The SDK's 2,048 would drop most of one full batch of sends.
QUEUED_SPANS = 16_384

Attributes = Mapping[str, str | int]

current: ContextVar[str] = ContextVar("traceparent", default="")
_propagator = TraceContextTextMapPropagator()


def well_formed(traceparent: str) -> str:
    """The header if it is valid, else "". A broken trace must never cost a message."""
    return traceparent if TRACEPARENT.fullmatch(traceparent) else ""


def ids(traceparent: str) -> dict[str, str]:
    return {"trace_id": traceparent[3:35], "span_id": traceparent[36:52]} if traceparent else {}


def exporting() -> bool:
    return _provider() is not None


@contextmanager
def serving(parent: str) -> Iterator[Span | None]:
    """Make a request's trace the current one. There is a span only if spans are exported."""
    span = _start("request", parent, SpanKind.SERVER) if exporting() else None
    token = current.set(_traceparent(span) if span else parent)
    try:
        yield span
    finally:
        current.reset(token)
        if span:
            span.end()


def record(
    name: str,
    parent: str,
    start: datetime,
    end: datetime,
    attributes: Attributes,
    kind: SpanKind = SpanKind.INTERNAL,
    *,
    failed: bool = False,
) -> str:
    """A span for what has already happened. Returns the `traceparent` of whatever follows it."""
    if not exporting():
        return parent
    span = _start(name, parent, kind, _nanoseconds(min(start, end)))
    span.set_attributes(attributes)
    if failed:
        span.set_status(StatusCode.ERROR)
    span.end(_nanoseconds(end))
    return _traceparent(span)


def flush() -> None:
    """For a process that will end without running `atexit`, as Celery's children do."""
    if provider := _provider():
        provider.force_flush()


def _start(name: str, parent: str, kind: SpanKind, at: int | None = None) -> Span:
    context = _propagator.extract({"traceparent": parent})
    return _tracer().start_span(name, context, kind, start_time=at)


def _traceparent(span: Span) -> str:
    carrier: dict[str, str] = {}
    _propagator.inject(carrier, set_span_in_context(span))
    return carrier.get("traceparent", "")


def _nanoseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1e9)


@cache
def _tracer() -> Tracer:
    provider = _provider()
    assert provider
    return provider.get_tracer("notifyhub")


@cache
def _provider() -> "TracerProvider | None":
    if not any(map(os.environ.get, ENDPOINTS)):
        return None
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    os.environ.setdefault("OTEL_SERVICE_NAME", "notifyhub")
    os.environ.setdefault("OTEL_BSP_MAX_QUEUE_SIZE", str(QUEUED_SPANS))
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider
