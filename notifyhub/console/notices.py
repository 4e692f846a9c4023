"""A page in the console's frame that says one thing."""

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers


def notice(
    request: HttpRequest, title: str, words: str, *, link: str | None = None, status: int = 200
) -> HttpResponse:
    context = admin.site.each_context(request) | {"title": title, "words": words, "link": link}
    response = render(request, "console/notice.html", context, status=status)
    add_never_cache_headers(response)
    return response
