"""A type's `searchable` fields: values of `data`, such as an order number, that find it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any
from uuid import UUID

from notifyhub.database import instances
from notifyhub.delivery.history.sensitive import MASK
from notifyhub.delivery.models import SearchTerm
from preferences.addresses import text_hash

MOST_VALUES = 100  # of one field, when it is in a list
UNSPOKEN = re.compile(r"[\s#\u00ad\u200b-\u200f\u2010-\u2015\u2060\u2212\ufeff-]")


def terms_of(id: UUID, data: dict[str, Any], paths: Sequence[str]) -> list[SearchTerm]:
    """Unsaved rows. Give the masked data, so that no secret can be searched for."""
    found = fields_of(data, paths)
    return [
        instances.new(SearchTerm, notification_id=id, value_hash=value_hash)
        for value_hash in {term_hash(value) for values in found.values() for value in values}
    ]


def fields_of(data: dict[str, Any], paths: Sequence[str]) -> dict[str, list[str]]:
    found = {path: list(islice(_values(data, path), MOST_VALUES)) for path in paths}
    return {path: values for path, values in found.items() if values}


def term_hash(value: str) -> UUID:
    return text_hash(_as_spoken(value))


def _as_spoken(value: str) -> str:
    """Drop case, spaces, dashes and `#`, so that `ab 1234` finds `#AB-1234`."""
    return UNSPOKEN.sub("", unicodedata.normalize("NFKC", value)).casefold()


def _values(value: Any, path: str) -> Iterator[str]:
    """The values at a dotted path. Like a `sensitive` path, it goes through objects and lists."""
    if isinstance(value, list):
        for item in value:
            yield from _values(item, path)
    elif isinstance(value, dict):
        head, _, rest = (path, "", "") if path in value else path.partition(".")
        if path and head in value:
            yield from _values(value[head], rest)
    elif not path and type(value) in (str, int, float) and value != MASK:
        text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
        if _as_spoken(text):
            yield text
