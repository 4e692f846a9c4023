"""Normalising headers and values, so that different spellings compare equal."""

import re
import unicodedata
from functools import lru_cache

_ACCENTS = re.compile(r"[\u0300-\u036f]")
_BETWEEN_ITEMS = re.compile(r"[,;|\n]|:::")
_RUN_TOGETHER = re.compile(
    r"email(?:s|able|ing)?|newsletters?|sms|marketing|opt(?:ed)?(?:outs?|in)|(?:unsub|consent)\w*"
)


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """`Sí` gives `si`, and `NOT_SUBSCRIBED` gives `not subscribed`. A lone sign stays as it is."""
    if re.fullmatch(r"-\d+", text):  # a status of -1 is often the opposite of 1
        return text
    bare = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return re.sub(r"[\W_]+", " ", bare.casefold()).strip() or text


def words_of(header: str) -> str:
    """Like `plain`, but also splits `HasOptedOutOfEmail` and `emailoptout` into words."""
    parted = plain(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", header))
    return " ".join(_RUN_TOGETHER.sub(r" \g<0> ", re.sub(r"\be mail", "email", parted)).split())


def fold(header: str) -> str:
    return re.sub(r"\W+", "", plain(header))


def items_in(cell: str) -> list[str]:
    """A cell may be a list, such as tags. An empty cell is one empty item."""
    return [plain(item.strip()) for item in _BETWEEN_ITEMS.split(cell) if item.strip()] or [""]


def phrases(text: str) -> frozenset[str]:
    return frozenset(plain(phrase.strip()) for phrase in text.split(","))
