"""The API's way through Django. It has no sessions or pages, so it skips their middleware."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, cast
from urllib.parse import quote, unquote_to_bytes

from csp.constants import HEADER
from csp.utils import build_policy
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse
from django.middleware.clickjacking import XFrameOptionsMiddleware
from django.middleware.common import CommonMiddleware
from django.template.response import SimpleTemplateResponse
from django.urls import ResolverMatch, resolve

View = Callable[[HttpRequest], HttpResponse]
PREFIX = "/api/v1/"
# Other paths may hold ids and tokens, which should not stay in memory.
FREQUENT = f"{PREFIX}notifications"
LISTS = f"{PREFIX}lists/"


def answer_api(get_response: View) -> View:
    """Answers the API's requests itself, so the middleware after this one sees only the others."""
    api: Any = _call_view
    for wrap in (CommonMiddleware, XFrameOptionsMiddleware):
        api = convert_exception_to_response(api)
        api = wrap(cast(View, api))
    policy = build_policy()

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(LISTS):
            request.path_info = _encoded_path(request)
        if request.path_info.startswith("/api/"):
            # Many clients would follow a redirect with a GET.
            request.path_info = request.path_info.removesuffix("/")
        if not request.path_info.startswith(PREFIX):
            return get_response(request)
        response: HttpResponse = api(request)
        response[HEADER] = policy
        return response

    return middleware


def _encoded_path(request: HttpRequest) -> str:
    """The path with each segment still encoded, so that `%2F` in a name is not a separator.

    WSGI decodes the path. Servers give the original as RAW_URI or REQUEST_URI.
    """
    original = request.META.get("RAW_URI") or request.META.get("REQUEST_URI", "")
    _, found, rest = original.partition("?")[0].partition(LISTS)
    if not found:
        return quote(request.path_info)
    segments = rest.encode("latin-1").split(b"/")
    return LISTS + "/".join(quote(unquote_to_bytes(each), safe="") for each in segments)


def _call_view(request: HttpRequest) -> HttpResponse:
    path = request.path_info
    match = request.resolver_match = _resolve_once(path) if path == FREQUENT else resolve(path)
    response: HttpResponse = match.func(request, *match.args, **match.kwargs)
    return response.render() if isinstance(response, SimpleTemplateResponse) else response


@lru_cache(maxsize=1)
def _resolve_once(path: str) -> ResolverMatch:
    return resolve(path)
