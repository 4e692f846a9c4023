"""The admin's login, with a limit on wrong passwords.

Failures count against the caller's address, so a stranger elsewhere cannot lock anyone out.
"""

import math
from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from unfold.forms import AuthenticationForm

from notifyhub.core.proxies import caller
from notifyhub.core.throttling import Throttle

FOR_ONE_NAME = ("5/m", "30/h")
FOR_ALL_NAMES = "30/m"


class LoginForm(AuthenticationForm):  # type: ignore[misc]
    wait = 0

    def clean(self) -> Any:
        address, name = caller(self.request), self.cleaned_data.get("username", "")
        own = [Throttle(rate, "login", f"{address} {name}") for rate in FOR_ONE_NAME]
        throttles = [*own, Throttle(FOR_ALL_NAMES, "logins", address)]
        self.wait = max(throttle.wait() for throttle in throttles)
        if self.wait:
            minutes = math.ceil(self.wait / 60)
            when = f"{minutes} minutes" if minutes > 1 else "a minute"
            raise ValidationError(f"Too many failed attempts. Try again in {when}.")
        try:
            cleaned = super().clean()
        except ValidationError:
            for throttle in throttles:
                throttle.hit()
            raise
        if self.get_user():  # with a box left empty, Django checks nothing and raises nothing
            for throttle in own:
                throttle.clear()
        return cleaned


def login(request: HttpRequest) -> HttpResponse:
    """Wrap Django's login page, to answer 429 instead of 200 when throttled."""
    response = admin.site.login(request)
    form = getattr(response, "context_data", {}).get("form")
    if form and form.wait:
        response.status_code, response["Retry-After"] = 429, str(form.wait)
    return response
