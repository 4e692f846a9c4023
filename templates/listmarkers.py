"""The bullets and numbers of an HTML list, as text."""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborNode

_STYLES = {
    "none": "",
    "disc": "-",
    "circle": "-",
    "square": "-",
    "decimal": "1",
    "lower-alpha": "a",
    "lower-latin": "a",
    "upper-alpha": "A",
    "upper-latin": "A",
    "lower-roman": "i",
    "upper-roman": "I",
}
_ROMAN_LETTERS = ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i")
_ROMAN_VALUES = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)


class Markers:
    def __init__(self, element: LexborNode, style: Mapping[str, str]) -> None:
        self._kind = element.attrs.get("type") or "1" if element.tag == "ol" else "-"
        for word in f"{style.get('list-style', '')} {style.get('list-style-type', '')}".split():
            self._kind = _STYLES.get(word, self._kind)
        self._step = -1 if "reversed" in element.attrs else 1
        first = sum(child.tag == "li" for child in element.iter()) if self._step < 0 else 1
        self._number = _integer(element.attrs.get("start"), first)

    def of(self, item: LexborNode) -> str:
        """Call it once for each item that is shown, in order."""
        number = _integer(item.attrs.get("value"), self._number)
        self._number = number + self._step
        if self._kind in ("", "-"):
            return self._kind and "- "
        if self._kind.lower() not in ("a", "i") or not 0 < number < 4000:
            return f"{number}. "
        letters = _letters(number) if self._kind.lower() == "a" else _roman(number)
        return f"{letters.upper() if self._kind.isupper() else letters}. "


def _integer(text: str | None, default: int) -> int:
    return int(match[0]) if (match := re.match(r"\s*-?[0-9]{1,9}", text or "")) else default


def _letters(number: int) -> str:
    rest, last = divmod(number - 1, 26)
    return (_letters(rest) if rest else "") + chr(ord("a") + last)


def _roman(number: int) -> str:
    numeral = ""
    for letters, value in zip(_ROMAN_LETTERS, _ROMAN_VALUES, strict=True):
        times, number = divmod(number, value)
        numeral += letters * times
    return numeral
