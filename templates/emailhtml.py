"""An email's HTML: put in its layout, with CSS inlined and a text part derived.

Inlining and deriving cost far more than Liquid does, and recipients differ mostly in the values
that `{{ }}` writes. So those are rendered as numbered slots, the work is done once for each
distinct skeleton, and the values go in last.
"""

import html
import re
import secrets
from dataclasses import dataclass
from functools import lru_cache

from css_inline import CSSInliner
from markupsafe import Markup

from templates.engine import Field, Output
from templates.plaintext import text_of
from templates.scope import MAX_CHARACTERS, RenderError, Scope, too_long

# Unicode keeps these characters for internal use. The number stops data from posing as a slot.
_OPEN, _CLOSE = f"\ufdd0{secrets.randbits(64)}\ufdd0", "\ufdd1"
_SLOT = re.compile(f"{_OPEN}([0-9]+){_CLOSE}")
_STRUCTURE = re.compile(f"[<>\"']|{_OPEN}")
# Where a value can change which rules apply, or what they say.
_SLOT_IN_STYLING = re.compile(f' (class|id|style)="[^"]*{_OPEN}')
_SHEET = re.compile(r"(?s)<style\b.*?</style>")
_LARGEST_CACHED = 200_000

# Left on, load_remote_stylesheets reads local files as well as URLs.
_PARSER = CSSInliner(
    load_remote_stylesheets=False,
    inline_style_tags=False,
    keep_style_tags=True,
    keep_link_tags=True,
)
_INLINER = CSSInliner(load_remote_stylesheets=False, keep_at_rules=True, keep_link_tags=True)


@dataclass(frozen=True, slots=True)
class _Skeleton:
    """Each list has text at its even places and a slot's number at its odd ones."""

    html: list[str]
    text: list[str] | None  # None if styles depend on the values: `html` is then not yet inlined


class _SlottedOutput(Output):
    def __init__(self, scope: Scope, slots: dict[str, str]) -> None:
        super().__init__(scope)
        self.slots = slots

    def write(self, text: str, /) -> int:
        # Liquid writes values as Markup, and the template's own text as str.
        if type(text) is Markup and str.strip(text) and not _STRUCTURE.search(text):
            self.scope.spend(len(text))
            text = f"{_OPEN}{self.slots.setdefault(str(text), str(len(self.slots)))}{_CLOSE}"
        return super().write(text)


def render_html(body: Field, layout: Field | None, scope: Scope) -> tuple[str, str]:
    """The finished HTML, and the same as plain text."""
    slots: dict[str, str] = {}
    source = body.render_to(_SlottedOutput(scope, slots))
    if layout:
        scope["content"] = Markup(source)
        source = layout.render_to(_SlottedOutput(scope, slots))
    skeleton = (_cached_skeleton if len(source) <= _LARGEST_CACHED else _skeleton)(source)
    values = {number: value for value, number in slots.items()}
    document = _fill(skeleton.html, values)
    if skeleton.text is None:
        document = _inline(_INLINER, document)
        return document, text_of(document)
    return document, _fill(skeleton.text, {n: html.unescape(v) for n, v in values.items()})


def _skeleton(source: str) -> _Skeleton:
    # Parsing before the values go in also quotes every attribute, so none can break out of one.
    parsed = _inline(_PARSER, source)
    sheets = "".join(_SHEET.findall(parsed))
    if sheets and (_OPEN in sheets or "[" in sheets or _SLOT_IN_STYLING.search(parsed)):
        return _Skeleton(_SLOT.split(parsed), None)
    inlined = _inline(_INLINER, parsed) if sheets else parsed
    return _Skeleton(_SLOT.split(inlined), _SLOT.split(text_of(inlined)))


_cached_skeleton = lru_cache(maxsize=128)(_skeleton)


def _inline(inliner: CSSInliner, document: str) -> str:
    try:
        return inliner.inline(document)
    except ValueError:
        raise RenderError("has CSS that cannot be inlined") from None


def _fill(pieces: list[str], values: dict[str, str]) -> str:
    filled = pieces.copy()
    filled[1::2] = [values.get(number, "") for number in pieces[1::2]]
    if sum(map(len, filled)) > MAX_CHARACTERS:
        raise too_long()
    return "".join(filled)
