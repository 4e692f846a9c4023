"""A form acts once, however often a double click or a reload submits it.

Django masks the CSRF token anew on every page, so the token identifies one rendering of a form. A
form counts as having acted if it wrote a change to the audit log, so views need no extra code.
"""

import time
from collections.abc import Callable
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from notifyhub.console import audit
from notifyhub.console.notices import notice
from notifyhub.core.idempotency.operations import KeyReused, Operation

View = Callable[[HttpRequest], HttpResponse]

# A browser shows the last click's response, so for this long a repeat gets the first response.
DOUBLE_CLICK = timedelta(seconds=10)
LONGEST_WAIT, ASK_EVERY = 30.0, 0.1  # seconds


def act_once(view: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not _is_staff_form(request):
            return view(request)
        try:
            return Submission(request).respond(view)
        except KeyReused:  # the key that encrypted the stored response was removed
            return notice(request, "This was done already", "It has not been done again.")

    return middleware


def _is_staff_form(request: HttpRequest) -> bool:
    return (
        request.method == "POST"
        and request.path.startswith(reverse("admin:index"))
        and request.user.is_staff
        and "csrfmiddlewaretoken" in request.POST
    )


class Submission:
    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        files = [(name, file.name, file.size) for name, file in request.FILES.dict().items()]  # type: ignore[union-attr]
        key = [request.user.pk, request.get_full_path(), dict(request.POST.lists()), files]
        # A login changes the CSRF secret, so no form outlives its session.
        self.action = Operation(["form", key], timedelta(seconds=settings.SESSION_COOKIE_AGE))
        self.page = Operation(["page", key], DOUBLE_CLICK)

    def respond(self, view: View) -> HttpResponse:
        # Not in one transaction: a bulk action commits in parts, so as to hold no lock for long.
        deadline = time.monotonic() + LONGEST_WAIT
        while not self.action.begin():
            if done := self.action.answer():
                return self._repeated(done)
            if time.monotonic() > deadline:
                return self._unfinished("It is still running, or was interrupted.")
            time.sleep(ASK_EVERY)
        with audit.watching() as changes:
            response = view(self.request)
        if entry := changes().last():
            failed = response.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR
            if not failed:
                self._keep_page(response)
            what = f"On {entry.at:%-d %b at %H:%M} UTC it was logged as “{entry.action}”."
            self.action.finish({"what": what, "link": response.get("Location"), "failed": failed})
        else:
            self.action.abandon()
        return response

    def _keep_page(self, response: HttpResponse) -> None:
        self.page.begin()
        self.page.finish(
            {
                "text": response.text,
                "headers": dict(response.headers),
                "messages": self._unread_messages(),
            }
        )

    def _repeated(self, done: dict[str, Any]) -> HttpResponse:
        if done["failed"]:
            return self._unfinished(f"{done['what']} Then it met an error.")
        if not (page := self.page.answer()):
            words = f"{done['what']} It has not been done again."
            return notice(self.request, "This was done already", words, link=done["link"])
        unread = self._unread_messages()
        for level, text in (message for message in page["messages"] if message not in unread):
            messages.add_message(self.request, level, text)
        if done["link"]:
            return HttpResponseRedirect(done["link"])
        return HttpResponse(page["text"], headers=page["headers"])

    def _unfinished(self, what: str) -> HttpResponse:
        words = f"{what} Look whether it happened, and if not, open the form again."
        return notice(self.request, "This was started already", words, status=HTTPStatus.CONFLICT)

    def _unread_messages(self) -> list[list[Any]]:
        storage: Any = messages.get_messages(self.request)
        if storage.used:  # the page has shown them
            return []
        unread = [[message.level, str(message)] for message in storage]
        storage.used = False
        return unread
