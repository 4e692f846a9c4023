"""What happens to a request before a view sees it: its media types, its length and its JSON."""

import gc
import json
from collections.abc import Iterable, Mapping
from typing import IO, Any, cast

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from notifyhub.api.problems import Problem

LARGEST_BODY: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = stream.read(LARGEST_BODY + 1)
        if len(body) > LARGEST_BODY:
            raise RequestDataTooBig
        gc.disable()  # or the collector would keep scanning a body of millions of tiny arrays
        try:
            return json.loads(body)
        except RecursionError:
            message = "It is nested too deeply: the limit for `data` is 20 levels."
        except ValueError as error:
            message = f"It is not valid JSON: {error}"
        finally:
            gc.enable()
        raise Problem(400, "malformed_json", errors={"body": message})


class Negotiation(DefaultContentNegotiation):
    """Answers the usual requests without parsing their media types, which is slow."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser | None:
        exact = (parser for parser in parsers if parser.media_type == request.content_type)
        return next(exact, None) or super().select_parser(request, parsers)

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        first, headers = next(iter(renderers)), request._request.META
        is_usual = headers.get("HTTP_ACCEPT", "*/*") in ("*/*", first.media_type)
        if is_usual and not (format_suffix or headers.get("QUERY_STRING")):
            return first, first.media_type
        chosen = super().select_renderer(request, renderers, format_suffix)
        return cast(tuple[BaseRenderer, str], chosen)
