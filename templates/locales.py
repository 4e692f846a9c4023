"""Locale names, and the order in which translations stand in for each other."""

import re
from functools import lru_cache

from babel import Locale, localedata
from babel.core import get_global

_TAG = re.compile(
    r"(?P<language>[a-z]{2,3})(?:-(?P<script>[a-z]{4}))?(?:-(?P<region>[a-z]{2}|[0-9]{3}))?"
    r"(?:-[a-z0-9]{5,8}|-[ux]-[a-z0-9-]{1,60}|[.@][a-z0-9@=;-]{1,60})?"  # as in en_US.UTF-8
)


def normalise_locale(text: str) -> str:
    """`pt_BR` and `PT-br` become `pt-BR`. Raises ValueError for a locale that does not exist."""
    if match := _TAG.fullmatch(text.strip().lower().replace("_", "-")):
        language = _language(match["language"])
        script, region = (match["script"] or "").title(), (match["region"] or "").upper()
        names = formats_for("en")
        if (
            language
            and (not script or script in names.scripts)
            and (not region or region in names.territories)
        ):
            return "-".join(part for part in (language, script, region) if part)
    raise ValueError("is not a known locale; write it like en, es or pt-BR")


@lru_cache(maxsize=1024)
def fallbacks(locale: str) -> tuple[str, ...]:
    """`pt_BR` gives pt-BR, pt. An empty or unknown locale gives nothing."""
    try:
        language, *rest = normalise_locale(locale).split("-")
    except ValueError:
        return ()
    names = ["-".join([language, *rest]), *(f"{language}-{part}" for part in rest), language]
    return tuple(dict.fromkeys(names))


@lru_cache(maxsize=1024)
def formats_for(locale: str) -> Locale:
    """The nearest locale for which Babel has dates, numbers and plural rules."""
    if locale != "en":
        for name in fallbacks(locale):
            likely = get_global("likely_subtags").get(name.replace("-", "_"), "")  # zh-TW
            for candidate in (name.replace("-", "_"), likely):
                if candidate and localedata.exists(candidate):
                    return Locale.parse(candidate)
    return Locale("en")


@lru_cache(maxsize=1024)
def _language(code: str) -> str:
    # Android still reports Hebrew as iw and Indonesian as in.
    for name in (code, get_global("language_aliases").get(code, "").partition("_")[0]):
        if name and localedata.exists(name):
            return str(name)
    return ""
