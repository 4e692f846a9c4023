"""Where the tags, style sheets and Outlook conditions stand in an email's source.

An HTML parser keeps no positions, and writing its tree out again rewrites conditions, VML and
whatever is balanced only for Outlook. So the source is edited in place.
"""

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

HEAD_TAGS = frozenset({"base", "link", "meta", "script", "style", "title"})

_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s>]*+)"""
_TOKEN = re.compile(
    r"<!--(?:-?>|(?:[^-]++|-(?!-!?>))*(?:--!?>)?)|<[!?][^>]*+>?"
    r"|<(?P<name>(?P<raw>style|script|title|textarea)(?![^\s/>])|[a-z][^\s/>]*+)"
    rf"(?P<attributes>(?:[^>=]++|=\s*+{_VALUE})*)>?"
    r"(?(raw)(?P<content>(?:[^<]++|<(?!/(?P=raw)\b))*)(?:<[^>]*+>?)?)",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
ATTRIBUTE = re.compile(rf"(?P<name>[^\s/=]++)(?:\s*+=\s*+(?P<value>{_VALUE}))?", re.ASCII)
_CONDITION = re.compile(r"\[(?:if\b([^\[\]]*+)|endif\s*)\]", re.IGNORECASE)
_COMMENTED = re.compile(r"<!--\s*\[if\b[^\]]*+\]>(.*?)(?:<!\[endif\]\s*)?-->", re.DOTALL | re.I)


class Tag(NamedTuple):
    """A start tag. One whose content is not HTML, such as <style>, runs to its end tag."""

    name: str
    match: re.Match[str]
    conditional: bool  # it stands inside a condition, of any form
    in_browsers: bool
    in_outlook: bool

    def attributes(self) -> Iterator[re.Match[str]]:
        return ATTRIBUTE.finditer(self.match.string, *self.match.span("attributes"))

    def get(self, name: str) -> str:
        values = (each["value"] for each in self.attributes() if each["name"].lower() == name)
        return (next(values, "") or "").strip("\"'")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Source:
    """The tags in order, and the edits that leave what Outlook for Windows reads."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tags: list[Tag] = []
        self.outlook_edits: list[Edit] = []
        self._conditions: list[bool] = []  # the open ones, and whether Outlook meets each
        self._left_out_from = 0
        for match in _TOKEN.finditer(text):
            if match["name"]:
                self._add(match, commented=False)
            else:
                self._read_comment(match)

    def _add(self, match: re.Match[str], *, commented: bool) -> None:
        conditional = commented or bool(self._conditions)
        tag = Tag(match["name"].lower(), match, conditional, not commented, self._outlook_reads)
        self.tags.append(tag)

    @property
    def _outlook_reads(self) -> bool:
        return not self._conditions or self._conditions[-1]

    def _read_comment(self, comment: re.Match[str]) -> None:
        outlook_read = self._outlook_reads
        if commented := _COMMENTED.fullmatch(self.text, *comment.span()):
            inside = _TOKEN.finditer(self.text, *commented.span(1))
            for match in (tags := [match for match in inside if match["name"]]):
                self._add(match, commented=True)
        for condition in _CONDITION.finditer(comment[0]):
            if condition[1] is not None:
                self._conditions.append(self._outlook_reads and "!" not in condition[1])
            elif self._conditions:
                self._conditions.pop()
        if outlook_read and not self._outlook_reads:
            self._left_out_from = comment.end()
        elif self._outlook_reads and not outlook_read:
            self.outlook_edits.append(Edit(self._left_out_from, comment.start(), ""))
        elif outlook_read and commented and (tags or "</" in commented[1]):
            self.outlook_edits.append(Edit(comment.start(), commented.start(1), ""))
            self.outlook_edits.append(Edit(commented.end(1), comment.end(), ""))


def edited(text: str, edits: list[Edit], first: int = 0, last: int = sys.maxsize) -> str:
    """The text from `first` to `last`. An edit that begins inside another is left out."""
    pieces: list[str] = []
    done = first
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if done <= start < last:
            pieces += (text[done:start], new)
            done = end
    return "".join(pieces) + text[done:last]


def whole_document(text: str) -> str:
    """A fragment gets a head for its leading styles, since Gmail reads none in the body."""
    head_end = done = conditions = 0
    in_head, has_styles = True, False
    for match in _TOKEN.finditer(text):
        name = (match["name"] or "").lower()
        if name in ("html", "head", "body"):
            return text
        in_head = in_head and not text[done : match.start()].strip()
        done = match.end()
        if name:
            in_head, has_styles = in_head and name in HEAD_TAGS, True
        else:
            conditions += sum(-1 if c[1] is None else 1 for c in _CONDITION.finditer(match[0]))
        if in_head and has_styles and not conditions:
            head_end, has_styles = done, False
    doctype = re.match(r"(?i)\s*<!doctype[^>]*>|", text)
    start = doctype.end() if doctype else 0
    head, body = text[start:head_end], text[max(start, head_end) :]
    return f"{text[:start]}<html><head>{head}</head><body>{body}</body></html>"
