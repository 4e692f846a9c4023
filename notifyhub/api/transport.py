"""What happens to a request before a view sees it: its path, its length and its JSON."""

import gc
import json
from collections.abc import Callable, Mapping
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from rest_framework.parsers import BaseParser

from notifyhub.api.problems import Problem

View = Callable[[HttpRequest], HttpResponse]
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


def optional_trailing_slash(get_response: View) -> View:
    """Strip an API path's trailing slash. Many clients would follow a redirect with a GET."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith("/api/"):
            request.path_info = request.path_info.removesuffix("/")
        return get_response(request)

    return middleware
