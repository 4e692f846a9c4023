"""Filters that write plurals, numbers, money and times as the recipient reads them."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation

from babel import Locale, dates, numbers
from dateutil import parser

from templates import values
from templates.locales import fallbacks, formats_for
from templates.scope import RenderError, Scope
from templates.strftime import strftime

_NOT_GIVEN = object()
_STYLES = ("short", "medium", "long", "full")
_PLURAL_FORMS = {"zero", "one", "two", "few", "many", "other"}
# Those that RFC 2822 names, with their hours from UTC.
_ZONES = {"UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5}
_ZONES |= {"MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def plural(
    scope: Scope, count: object, one: object = None, other: object = _NOT_GIVEN, **forms: object
) -> str:
    """Pick a plural form by the rules of the template's language, not the recipient's."""
    if other is _NOT_GIVEN or not _PLURAL_FORMS.issuperset(forms):
        raise RenderError("takes `other`, and any of zero, one, two, few and many")
    amount = _decimal(count or 0)
    forms["one"] = one
    form = formats_for(scope.written_in).plural_form(amount)
    word = forms.get("zero" if not amount and "zero" in forms else form)
    return values.text(other if word is None else word).replace("#", number(scope, amount))


def number(scope: Scope, value: object, decimals: int | None = None) -> str:
    if _absent(value):
        return ""
    amount, locale = _decimal(value), _locale(scope)
    if decimals is None:
        return _spaced(scope, numbers.format_decimal(amount, locale=locale))
    if decimals not in range(11):
        raise RenderError("takes 0 to 10 decimals")
    pattern = numbers.parse_pattern(locale.decimal_formats[None].pattern)
    pattern.frac_prec = (decimals, decimals)
    return _spaced(scope, pattern.apply(_rounded(amount, decimals), locale))


def money(scope: Scope, value: object, currency: object, *, minor: bool = False) -> str:
    if _absent(value):
        return ""
    code = values.text(currency).upper()
    if code not in formats_for("en").currencies:
        raise RenderError("needs a currency code, such as EUR")
    decimals = numbers.get_currency_precision(code)
    amount = _rounded(_decimal(value).scaleb(-decimals if minor else 0), decimals)
    return _spaced(scope, numbers.format_currency(amount, code, locale=_locale(scope)))


def date_(scope: Scope, value: object, style: object = "medium") -> object:
    return _written(scope, value, style, dates.format_date)


def time_(scope: Scope, value: object, style: object = "short") -> object:
    return _written(scope, value, style, dates.format_time)


def datetime_(scope: Scope, value: object, style: object = "medium") -> object:
    return _written(scope, value, style, _date_and_short_time)


FILTERS: dict[str, Callable[..., object]] = {
    "plural": plural,
    "number": number,
    "money": money,
    "date": date_,
    "time": time_,
    "datetime": datetime_,
}


def _written(scope: Scope, value: object, style: object, write: Callable[..., str]) -> object:
    if _absent(value) or _absent(style):
        return value
    style, moment, locale = values.text(style), _moment(scope, value), _locale(scope)
    if style in _STYLES:
        if moment is None:
            raise RenderError(f"cannot read {_described(value)} as a date; give it as ISO 8601")
        return _spaced(scope, write(moment, style, locale=locale))
    if "%" not in style or len(style) > 200:
        raise RenderError("takes short, medium, long, full or a pattern like %d %B")
    return value if moment is None else strftime(moment, style, locale)


def _date_and_short_time(moment: datetime, style: str, locale: Locale) -> str:
    pattern: str = locale.datetime_formats[style]
    return pattern.replace("'", "").format(
        dates.format_time(moment, "short", locale=locale),
        dates.format_date(moment, style, locale=locale),
    )


def _moment(scope: Scope, value: object) -> datetime | None:
    """Parse a time. One with no offset is not converted, so that a birthday does not move."""
    text = str(value) if isinstance(value, date) else values.plain(value).strip()
    try:
        if text.lower() in ("now", "today"):
            moment: datetime = scope["now"]
        elif re.fullmatch(r"-?(?![0-9]{8}$)[0-9]+(\.[0-9]*)?", text):
            moment = datetime.fromtimestamp(float(text), UTC)
        elif isinstance(value, str | int | date) and len(text) <= 100:
            moment = _parsed(text, scope)
        else:
            return None
        return moment.astimezone(scope.zone) if moment.tzinfo else moment.replace(tzinfo=scope.zone)
    except (ValueError, ArithmeticError, OSError):
        return None


def _parsed(text: str, scope: Scope) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        # As in Ruby, 03/04/2027 is in April, "March 2027" is its first day and "10:30" is today.
        year, today = re.search(r"[0-9]{4}", text), scope["today"]
        rest = datetime.combine(today.replace(month=1, day=1) if year else today, time())
        return parser.parse(
            text, default=rest, dayfirst=not year or year.start() > 0, tzinfos=_offset
        )


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if zone and seconds is None and zone not in _ZONES:
        raise ValueError("an unknown time zone")
    return _ZONES[zone] * 3600 if zone and seconds is None else seconds


def _decimal(value: object) -> Decimal:
    try:
        amount = Decimal(values.text(value))
    except InvalidOperation:
        raise RenderError(f"cannot read {_described(value)} as a number") from None
    if not amount.is_finite() or not -100 < amount.adjusted() < 18:
        raise RenderError("has a number that is too large or too small to write out")
    return amount


def _described(value: object) -> str:
    return "this text" if isinstance(value, str) else values.kind_of(value)


def _rounded(amount: Decimal, decimals: int) -> Decimal:
    """Round halves up, as receipts do. Babel would round them to even."""
    return amount.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP)


def _absent(value: object) -> bool:
    return value is None or value == ""


def _locale(scope: Scope) -> Locale:
    own = scope.context.locale
    return formats_for(own if own and fallbacks(own) else scope.written_in)


def _spaced(scope: Scope, text: str) -> str:
    """Replace no-break spaces in SMS, where one would force UCS-2 and double the parts or more."""
    return re.sub("[\u00a0\u202f]", " ", text) if scope.channel == "sms" else text
