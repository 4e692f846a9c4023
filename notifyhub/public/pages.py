"""Choosing a page's language, and responding with headers that keep its URL private."""

import secrets
from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.utils.translation.trans_real import parse_accept_lang_header

from notifyhub.catalog.current import current_catalog
from notifyhub.public.translations import LANGUAGES, Words
from preferences.models import Recipient
from templates.locales import matches

# The URL is the only credential.
PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex, nofollow",
}
POLICY = "default-src 'none'; img-src data:; base-uri 'none'; form-action 'self'"


def words_for(request: HttpRequest, recipient: Recipient | None = None) -> Words:
    accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    locales = [
        request.GET.get("lang", ""),
        recipient.locale if recipient else "",
        *(locale for locale, weight in accepted if weight),
        current_catalog().defaults.locale,
    ]
    known = (language for locale in locales for language in matches(locale, tuple(LANGUAGES)))
    return LANGUAGES[next(known, "en")]


def page(name: str, words: Words, context: Mapping[str, Any], status: int = 200) -> HttpResponse:
    nonce = secrets.token_urlsafe()
    others = [other for other in LANGUAGES.values() if other is not words]
    shared = {"words": words, "other_languages": others, "nonce": nonce}
    policy = f"{POLICY}; frame-ancestors 'none'; style-src 'nonce-{nonce}'"
    headers = PRIVATE | {"Content-Language": words["language"], "Content-Security-Policy": policy}
    html = render_to_string(f"public/{name}.html", {**shared, **context})
    return HttpResponse(html, status=status, headers=headers)


def see_other(location: str) -> HttpResponse:
    return HttpResponseRedirect(location, status=303, headers=PRIVATE)
