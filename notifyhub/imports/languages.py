"""Locales by their names, as people write them in a spreadsheet."""

from functools import cache

from babel import Locale, localedata

from notifyhub.imports.normalise import plain

_NAMED_IN = ("en", "es", "fr", "de", "pt", "it", "nl")


def locale_named(name: str) -> str | None:
    """`Spanish`, `Español` and `Spanisch` give es, and `Portuguese (Brazil)` gives pt_BR."""
    words = plain(name).split()
    for cut in range(min(len(words), 4), 0, -1):
        language, rest = _language(" ".join(words[:cut])), " ".join(words[cut:])
        if language and not rest:
            return language
        if language and (variety := _varieties().get(rest)):
            return f"{language}_{variety}"
    return None


def _language(name: str) -> str | None:
    return _common_names().get(name) or _own_names().get(name)


@cache
def _common_names() -> dict[str, str]:
    return {
        plain(name): code
        for locale in reversed(_NAMED_IN)
        for code, name in Locale(locale).languages.items()
    } | {"castellano": "es", "farsi": "fa", "mandarin": "zh"}


@cache
def _own_names() -> dict[str, str]:
    """Only languages with two-letter codes, since each one loads a file."""
    codes = [code for code in localedata.locale_identifiers() if len(code) == 2]
    return {plain(name): code for code in codes if (name := Locale(code).languages.get(code))}


@cache
def _varieties() -> dict[str, str]:
    countries = {
        plain(name): code
        for locale in reversed(_NAMED_IN)
        for code, territory in Locale(locale).territories.items()
        for name in (territory, code)
    }
    return countries | {"uk": "GB", "usa": "US", "simplified": "Hans", "traditional": "Hant"}
