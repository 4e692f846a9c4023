"""Filters that write plurals, numbers, money and times as the recipient reads them."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation
from email.utils import parsedate_to_datetime

from babel import Locale, dates, numbers

from templates.locales import fallbacks, formats_for
from templates.scope import RenderError, Scope

_STYLES = ("short", "medium", "long", "full")
_PLURAL_FORMS = {"zero", "one", "two", "few", "many", "other"}
_NAMES = {"%A": "EEEE", "%a": "EEE", "%B": "MMMM", "%b": "MMM"}  # strftime knows only English


def plural(
    scope: Scope, count: object, one: object = None, other: object = None, **forms: object
) -> str:
    """The words are in the template's language, so its rules apply and not the recipient's."""
    if other is None or not _PLURAL_FORMS.issuperset(forms):
        raise RenderError("plural takes `other`, and any of zero, one, two, few and many")
    amount = _decimal(count or 0)
    forms["one"] = one
    form = formats_for(scope.written_in).plural_form(amount)
    word = forms.get("zero" if not amount and "zero" in forms else form)
    return str(other if word is None else word).replace("#", number(scope, amount))


def number(scope: Scope, value: object, decimals: int | None = None) -> str:
    if _absent(value):
        return ""
    amount, locale = _decimal(value), _locale(scope)
    if decimals is None:
        return _spaced(scope, numbers.format_decimal(amount, locale=locale))
    if decimals not in range(11):
        raise RenderError("number takes 0 to 10 decimals")
    pattern = numbers.parse_pattern(locale.decimal_formats[None].pattern)
    pattern.frac_prec = (decimals, decimals)
    return _spaced(scope, pattern.apply(_rounded(amount, decimals), locale))


def money(scope: Scope, value: object, currency: object, *, minor: bool = False) -> str:
    if _absent(value):
        return ""
    code = str(currency).upper()
    if code not in formats_for("en").currencies:
        raise RenderError("money needs a currency code, such as EUR")
    decimals = numbers.get_currency_precision(code)
    amount = _rounded(_decimal(value).scaleb(-decimals if minor else 0), decimals)
    return _spaced(scope, numbers.format_currency(amount, code, locale=_locale(scope)))


def date_(scope: Scope, value: object, style: str = "medium") -> str:
    return _written(scope, value, style, dates.format_date)


def time_(scope: Scope, value: object, style: str = "short") -> str:
    return _written(scope, value, style, dates.format_time)


def datetime_(scope: Scope, value: object, style: str = "medium") -> str:
    return _written(scope, value, style, _date_and_short_time)


FILTERS: dict[str, Callable[..., str]] = {
    "plural": plural,
    "number": number,
    "money": money,
    "date": date_,
    "time": time_,
    "datetime": datetime_,
}


def _written(scope: Scope, value: object, style: str, write: Callable[..., str]) -> str:
    if _absent(value):
        return ""
    moment, locale = _moment(scope, value), _locale(scope)
    if style in _STYLES:
        return _spaced(scope, write(moment, style, locale=locale))
    if "%" not in style or len(style) > 200:
        raise RenderError("a date's style is short, medium, long, full or a pattern like %d %B")

    def directive(match: re.Match[str]) -> str:
        if match[0] in _NAMES:
            return dates.format_date(moment, _NAMES[match[0]], locale=locale)
        return str(int(moment.timestamp())) if match[0] == "%s" else moment.strftime(match[0])

    return re.sub(r"%[-_^]?[A-Za-z%]", directive, style)


def _date_and_short_time(moment: datetime, style: str, locale: Locale) -> str:
    pattern: str = locale.datetime_formats[style]
    return pattern.replace("'", "").format(
        dates.format_time(moment, "short", locale=locale),
        dates.format_date(moment, style, locale=locale),
    )


def _moment(scope: Scope, value: object) -> datetime:
    """A date, or a time with no offset, is taken as it stands: a birthday must not move."""
    text = str(scope["now"] if value in ("now", "today") else value).strip()
    try:
        if isinstance(value, date) or re.match(r"[0-9]{4}-|[0-9]{8}(T|$)", text):
            moment = datetime.fromisoformat(text)
        elif re.fullmatch(r"-?[0-9.]+", text):
            moment = datetime.fromtimestamp(float(text), UTC)
        else:
            moment = parsedate_to_datetime(text[:100])
    except (ValueError, OverflowError, OSError):
        raise RenderError("a date must be ISO 8601, or seconds since 1970") from None
    return moment.astimezone(scope.zone) if moment.tzinfo else moment.replace(tzinfo=scope.zone)


def _decimal(value: object) -> Decimal:
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        raise RenderError("a filter that needs a number was given something else") from None
    if not amount.is_finite() or not -100 < amount.adjusted() < 18:
        raise RenderError("a number is too large or too small to write out")
    return amount


def _rounded(amount: Decimal, decimals: int) -> Decimal:
    """Babel rounds a half to even; a receipt rounds it up."""
    return amount.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP)


def _absent(value: object) -> bool:
    return value is None or value == ""


def _locale(scope: Scope) -> Locale:
    own = scope.context.locale
    return formats_for(own if own and fallbacks(own) else scope.written_in)


def _spaced(scope: Scope, text: str) -> str:
    """One no-break space would turn a whole SMS into UCS-2, at twice the parts or more."""
    return re.sub("[\u00a0\u202f]", " ", text) if scope.channel == "sms" else text
