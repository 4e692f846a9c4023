"""The home page."""

from typing import Any

from django.http import HttpRequest


def context(request: HttpRequest, page: dict[str, Any]) -> dict[str, Any]:
    return page
