"""A page in the console's layout with a single message."""

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.cache import add_never_cache_headers


def notice(
    request: HttpRequest, title: str, words: str, *, link: str | None = None, status: int = 200
) -> HttpResponse:
    frame = (
        "admin/base_site.html" if request.user.is_staff else "unfold/layouts/unauthenticated.html"
    )
    context = admin.site.each_context(request) | {
        "frame": frame,
        "title": title,
        "words": words,
        "link": link,
    }
    response = TemplateResponse(request, "console/notice.html", context, status=status).render()
    add_never_cache_headers(response)
    return response
