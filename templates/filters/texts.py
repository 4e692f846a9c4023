"""The standard filters for text.

In HTML, captured text is `Markup`, whose methods escape what is added to it. A filter that would
cut or encode its entities reads it with `plain` instead of `text`.
"""

import base64
import html
import re
from collections.abc import Callable
from urllib.parse import quote_plus, unquote_plus

from liquid import Environment
from liquid.builtin.filters.extra import escapejs
from markupsafe import Markup, escape

from templates.scope import MAX_CHARACTERS, RenderError, too_long
from templates.values import SPACE, integer, is_nil, is_true, plain, text

_SPACES = re.compile(f"[{SPACE}]+")
_NEWLINE = re.compile(r"\r?\n")
# Each also ends at the end of the text, or one that is never closed would take quadratic time.
_HIDDEN = re.compile(r"(?is)<(script|style).*?(</\1>|\Z)|<!--.*?(-->|\Z)")
_TAG = re.compile(r"<[^>]*(>|\Z)")
_PLAIN = Environment()


def _same_kind(original: str, changed: str) -> str:
    return Markup(changed) if type(original) is Markup else changed


def _replace(value: object, old: object, new: object = "") -> str:
    whole, old, new = text(value), text(old), text(new)
    if whole.count(old) * len(new) > MAX_CHARACTERS:
        raise too_long()
    return whole.replace(old, new)


def _replace_first(value: object, old: object, new: object = "") -> str:
    return text(value).replace(text(old), text(new), 1)


def _replace_last(value: object, old: object, new: object) -> str:
    whole, old = text(value), text(old)
    at = whole.rfind(old)
    return whole if at < 0 else whole[:at] + text(new) + whole[at + len(old) :]


def _slice(value: object, start: object, length: object = None) -> object:
    whole = value if isinstance(value, list) else plain(value)
    begin, count = integer(start), integer(length) if is_true(length) else 1
    begin += len(whole) if begin < 0 else 0
    return whole[:0] if begin < 0 or count < 0 else whole[begin : begin + count]


def _split(value: object, sep: object) -> list[str]:
    whole, sep = text(value), text(sep)
    if not sep:
        return list(plain(whole))
    if sep == " ":
        return [_same_kind(whole, word) for word in _SPACES.split(whole) if word]
    parts = whole.split(sep)
    while parts and not parts[-1]:
        parts.pop()
    return parts


def _squish(value: object) -> str | None:
    whole = text(value).strip(SPACE)
    return None if is_nil(value) else _same_kind(whole, _SPACES.sub(" ", whole))


def _strip_html(value: object) -> str:
    shown = _TAG.sub(lambda tag: "" if tag[1] else tag[0], _HIDDEN.sub("", text(value)))
    return html.unescape(shown)


def _strip_newlines(value: object) -> str:
    return _same_kind(whole := text(value), _NEWLINE.sub("", whole))


def _truncate(value: object, length: object = 50, end: object = "...") -> str | None:
    if is_nil(value):
        return None
    whole, most, end = plain(value), integer(length), text(end)
    return whole if len(whole) <= most else whole[: max(most - len(end), 0)] + end


def _truncatewords(value: object, num: object = 15, end: object = "...") -> str | None:
    if is_nil(value):
        return None
    whole, most = plain(value), max(integer(num), 1)
    words = _SPACES.split(whole.lstrip(SPACE))
    return whole if len(words) <= most else " ".join(words[:most]) + text(end)


def _url_decode(value: object) -> str | None:
    try:
        return None if is_nil(value) else unquote_plus(plain(value), errors="strict")
    except ValueError:
        raise RenderError("needs percent-encoded UTF-8") from None


def _from_base64(encoded: str, alphabet: str | None = None) -> str:
    try:
        return base64.b64decode(encoded, alphabet, validate=True).decode()
    except ValueError:
        raise RenderError("needs the Base64 of UTF-8 text") from None


def _from_url_safe_base64(value: object) -> str:
    encoded = plain(value)
    padding = "" if encoded.endswith("=") else "=" * (-len(encoded) % 4)
    return _from_base64(encoded + padding, "-_")


def _literal(value: object) -> str | None:
    return None if is_nil(value) else text(value)


def _escape(value: object) -> str | None:
    return None if is_nil(value) else escape(text(value))


FILTERS: dict[str, Callable[..., object]] = {
    "append": lambda value, other: text(value) + text(other),
    "base64_decode": lambda value: _from_base64(plain(value)),
    "base64_encode": lambda value: base64.b64encode(plain(value).encode()).decode(),
    "base64_url_safe_decode": _from_url_safe_base64,
    "base64_url_safe_encode": lambda value: base64.urlsafe_b64encode(
        plain(value).encode()
    ).decode(),
    "capitalize": lambda value: text(value).capitalize(),
    "downcase": lambda value: text(value).lower(),
    "escape": _literal,
    "escape_once": text,
    "escapejs": lambda value: escapejs(text(value), environment=_PLAIN),
    "h": _literal,
    "lstrip": lambda value: text(value).lstrip(SPACE),
    "newline_to_br": lambda value: _NEWLINE.sub("<br />\n", text(value)),
    "prepend": lambda value, other: text(other) + text(value),
    "remove": lambda value, old: _replace(value, old),
    "remove_first": lambda value, old: _replace_first(value, old),
    "remove_last": lambda value, old: _replace_last(value, old, ""),
    "replace": _replace,
    "replace_first": _replace_first,
    "replace_last": _replace_last,
    "rstrip": lambda value: text(value).rstrip(SPACE),
    "safe": text,
    "slice": _slice,
    "split": _split,
    "squish": _squish,
    "strip": lambda value: text(value).strip(SPACE),
    "strip_html": _strip_html,
    "strip_newlines": _strip_newlines,
    "truncate": _truncate,
    "truncatewords": _truncatewords,
    "upcase": lambda value: text(value).upper(),
    "url_decode": _url_decode,
    "url_encode": lambda value: None if is_nil(value) else quote_plus(plain(value)),
}

IN_HTML: dict[str, Callable[..., object]] = {
    "escape": _escape,
    "escape_once": lambda value: html.unescape(text(value)),  # to be escaped when written
    "h": _escape,
    "newline_to_br": lambda value: Markup(_NEWLINE.sub("<br />\n", escape(text(value)))),
    "safe": lambda value: Markup(text(value)),
}
