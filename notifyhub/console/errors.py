"""Error pages in the console's layout, each saying what to do next."""

from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse

from notifyhub.console.notices import notice

View = Callable[[HttpRequest], HttpResponse]

WORDS: dict[int, tuple[str, str]] = {
    HTTPStatus.BAD_REQUEST: (
        "This request cannot be read",
        "The address or the form is malformed, or too large. Go back and check it.",
    ),
    HTTPStatus.FORBIDDEN: (
        "You may not do this",
        "Your groups do not allow it. An administrator can give you the permission.",
    ),
    HTTPStatus.NOT_FOUND: (
        "There is nothing here",
        "The address may be wrong. A person who was erased has no page, and old messages are "
        "removed.",
    ),
    HTTPStatus.METHOD_NOT_ALLOWED: (
        "This is not a page",
        "This address belongs to a button. Nothing was done.",
    ),
    HTTPStatus.INTERNAL_SERVER_ERROR: (
        "Something went wrong",
        "The error is in the server's log. If you were changing or sending something, look "
        "whether it happened before you try again.",
    ),
}


def framed(view: View) -> View:
    """Middleware, since Django has no handler for 405, and its handlers serve the whole site."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = view(request)
        if _is_bare(response) and request.path.startswith(reverse("admin:index")):
            response.content = _page(request, *WORDS[response.status_code]).content
        return response

    return middleware


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """The answer to a form that fails the CSRF check."""
    words = (
        "Nothing was done. You may have logged in again since you opened it, or the browser may "
        f"be refusing cookies. Go back, reload the page and try again. ({reason})"
    )
    return notice(request, "This form is out of date", words, status=HTTPStatus.FORBIDDEN)


def _is_bare(response: HttpResponse) -> bool:
    has_traceback = settings.DEBUG and response.status_code == HTTPStatus.INTERNAL_SERVER_ERROR
    return response.status_code in WORDS and not (
        has_traceback or isinstance(response, TemplateResponse)
    )


def _page(request: HttpRequest, title: str, words: str) -> HttpResponse:
    try:
        return notice(request, title, words)
    except DatabaseError:  # the menu needs the database to load the user
        request.user = AnonymousUser()
        return notice(request, "The database is not answering", "Try again in a moment.")
