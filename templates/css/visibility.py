"""The ways in which emails hide an element or its words, as they do with a preheader."""

import re
from collections.abc import Mapping

Style = Mapping[str, str]

_LENGTH = re.compile(r"(-?(?:\d++\.?\d*+|\.\d++))([a-z%]*)")
_CLEAR = re.compile(r"transparent|(rgb|hsl)a?\((.*/|([^,]*,){3})\s*0*\.?0+%?\s*\)|#(...0|.{6}00)")
_CLIPPED = re.compile(r"rect\(([01](px)?[\s,]*){4}\)|inset\((50|100)%\)")
# These grow to fit their content, whatever size they are given.
_TABLE_PARTS = {"table", "tbody", "td", "tfoot", "th", "thead", "tr"}


def is_hidden(tag: str, style: Style) -> bool:
    """Whether the element is hidden, along with everything inside it."""
    if style.get("display") == "none" or _at_most(style.get("opacity"), 0):
        return True
    if _CLIPPED.fullmatch(style.get("clip") or style.get("clip-path") or ""):
        return True
    if style.get("position") in ("absolute", "fixed") and any(
        _at_most(style.get(side), -999) for side in ("left", "top")
    ):
        return True
    overflow = {style.get(name) for name in ("overflow", "overflow-x", "overflow-y")}
    sizes = ("max-height", "height", "max-width", "width")
    return (
        not overflow.isdisjoint(("hidden", "clip"))
        and tag not in _TABLE_PARTS
        and any(_at_most(style.get(size), 1) for size in sizes)
    )


def faults_of_text(tag: str, style: Style, inherited: frozenset[str]) -> frozenset[str]:
    """The inherited properties that make its words unreadable. A child may undo each."""
    faults = set(inherited)
    if tag in ("table", "font"):  # either may reset the font size
        faults.discard("font-size")
    if tag in ("a", "font"):
        faults.discard("color")
    for name, value in style.items():
        if value == "inherit":
            continue
        if name == "visibility":
            is_faulty = value in ("hidden", "collapse")
        elif name == "color":
            is_faulty = bool(_CLEAR.fullmatch(value))
        elif name in ("font", "font-size"):
            name, size = "font-size", re.split(r"[/\s]", value)[0]
            is_relative = bool(re.fullmatch(r"[\d.]+(em|%)", size))
            is_faulty = _at_most(size, 1) or (is_relative and name in inherited)
        else:
            continue
        (faults.add if is_faulty else faults.discard)(name)
    return frozenset(faults)


def _at_most(value: str | None, pixels: int) -> bool:
    if not (length := _LENGTH.fullmatch(value or "")):
        return False
    return float(length[1]) <= (pixels if length[2] in ("", "px") else min(pixels, 0))
