"""Numbered slots that stand in for the values in an email's HTML while it is worked on."""

import html
import re
import secrets
from collections import defaultdict
from dataclasses import dataclass

from markupsafe import Markup, escape

from templates.evaluation import Output
from templates.markup import Edit, Source, edited
from templates.scope import MAX_CHARACTERS, Scope, too_long

# Unicode noncharacters mark a slot. The random number stops data from posing as one.
OPEN, CLOSE = f"\ufdd0{secrets.randbits(64)}\ufdd0", "\ufdd1"
SLOT = re.compile(f"{OPEN}([0-9]+){CLOSE}")

_STRUCTURE = re.compile(f"[<>\"']|{OPEN}")
_NEEDS_CARE = re.compile("[&<>\"'\ufdd0]")
_STARTS_MARKUP = re.compile(f"<(?=/?{OPEN})|&(?={OPEN})")
_DECIDING_ATTRIBUTES = {"class", "id", "media", "start", "type", "value"}
# In these declarations a value decides nothing about the cascade, or about what is shown.
_DECORATION = re.compile(
    r"(?i)(^|;)[\"'\s]*(background|border|color|font-family|margin|padding|width)[\w-]*\s*:[^;]*"
)
_ATTRIBUTE_TEST = re.compile(r"""\[\s*([\w-]+)\s*[~|^$*]?=\s*["']?([^\]"'\s\\\ufdd0]*)""")


class Slots:
    """The values of one email. Equal ones share a slot."""

    __slots__ = ("_markers", "scope", "values")

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.values: dict[str, str] = {}  # as HTML, by number
        self._markers: dict[str, str] = {}  # by value

    def escaped(self, value: str) -> str:
        """What stands in the HTML for a value that has not been escaped yet."""
        if _NEEDS_CARE.search(value):
            return self.marked(escape(value))
        return self._marker(value)

    def marked(self, html: Markup) -> str:
        """A marker, unless the value has tags or quotes: those shape the document."""
        return html if _STRUCTURE.search(html) else self._marker(html)

    def _marker(self, value: str) -> str:
        if not (value := str(value)) or value.isspace():
            return value
        self.scope.spend(len(value))
        if value not in self._markers:
            number = str(len(self.values))
            self.values[number], self._markers[value] = value, f"{OPEN}{number}{CLOSE}"
        return self._markers[value]


class SlottedOutput(Output):
    def __init__(self, slots: Slots) -> None:
        super().__init__(slots.scope)
        self._slots = slots

    def write(self, text: str, /) -> int:
        # Liquid writes values as Markup, and the template's own text as str.
        return super().write(self._slots.marked(text) if type(text) is Markup else text)


@dataclass(frozen=True, slots=True)
class Slotted:
    """HTML with slots, and which of them can change how it is styled or read."""

    html: str
    deciding: frozenset[str]
    tested: list[tuple[list[str], set[str]]]  # attributes, and what selectors look for in each

    def settled(self, values: dict[str, str]) -> str:
        """With the deciding values filled in."""
        numbers = self.deciding
        for pieces, sought in self.tested:
            value = html.unescape(fill(pieces, values)).lower()
            if any(word in value for word in sought):
                numbers = numbers.union(pieces[1::2])
        if not numbers:
            return self.html
        pieces = SLOT.split(self.html)
        others = {number: f"{OPEN}{number}{CLOSE}" for number in values.keys() - numbers}
        return fill(pieces, values | others)


def find_slots(text: str) -> Slotted:
    """Find the slots, and edit the HTML so no value can leave an attribute or start a tag or
    entity.
    """
    source = Source(_STARTS_MARKUP.sub(lambda start: html.escape(start[0]), text))
    sheets = "".join(tag.match["content"] for tag in source.tags if tag.name == "style")
    sought = defaultdict(set)
    for name, word in _ATTRIBUTE_TEST.findall(sheets.lower()):
        sought[name].add(word)
    deciding, tested, edits = [sheets], [], []
    for tag in source.tags:
        if OPEN not in tag.match[0]:
            continue
        deciding.append(tag.name)
        for attribute in tag.attributes():
            name, value = attribute["name"].lower(), attribute["value"] or ""
            deciding.append(name)
            if OPEN not in value:
                continue
            if value[0] not in "\"'":
                quoted = '"{}"'.format(value.replace('"', "&quot;"))
                edits.append(Edit(*attribute.span("value"), quoted))
            if name in _DECIDING_ATTRIBUTES or name == "style":
                deciding.append(_DECORATION.sub("", value) if name == "style" else value)
            if name in sought:
                tested.append((SLOT.split(value), sought[name]))
    return Slotted(edited(source.text, edits), frozenset(SLOT.findall("".join(deciding))), tested)


def fill(pieces: list[str], values: dict[str, str]) -> str:
    """`pieces` has text at its even places and a slot's name at its odd ones."""
    filled = pieces.copy()
    filled[1::2] = [values.get(name, "") for name in pieces[1::2]]
    if sum(map(len, filled)) > MAX_CHARACTERS:
        raise too_long()
    return "".join(filled)
