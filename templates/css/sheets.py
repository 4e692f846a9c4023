"""The rules in an email's style sheets, and when each of them applies."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import tinycss2
from tinycss2.ast import Node

from templates.css.selectors import Selector, read_selectors

_GROUPS = {"container", "document", "layer", "media", "scope", "supports", "-moz-document"}
_ANY_SCREEN = re.compile(r"(?i)(^|,)\s*(only\s+)?(screen|all)\s*(,|$)")


class Applies(IntEnum):
    ALWAYS = 0
    USUALLY = 1  # on any screen, except perhaps in Outlook
    SOMETIMES = 2


class Sheet(NamedTuple):
    text: str
    applies: Applies
    editable: bool


class Declaration(NamedTuple):
    name: str  # in lower case, unless it is a custom property
    value: str
    important: bool
    spelling: str  # of the name, since Outlook.com once kept `Margin` and dropped `margin`

    def __str__(self) -> str:
        return f"{self.spelling}: {self.value}"


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """One selector from a rule's list, with the rule's declarations."""

    selector: Selector
    declarations: tuple[Declaration, ...]
    applies: Applies
    place: tuple[int, int] | None  # the sheet and offset where a copy may go, if one may


def read_rules(sheets: Iterable[Sheet]) -> list[Rule]:
    """In the order of the cascade, weakest first."""
    rules = [rule for n, sheet in enumerate(sheets) for rule in _Reader(n, sheet).rules()]
    return sorted(rules, key=lambda rule: rule.selector.specificity)


def read_style(text: str) -> tuple[Declaration, ...]:
    """The declarations in a `style` attribute."""
    return _declarations(tinycss2.parse_blocks_contents(_tokens(text)))


def media_applies(query: str) -> Applies:
    return Applies.USUALLY if _ANY_SCREEN.search(query) else Applies.SOMETIMES


class _Reader:
    def __init__(self, number: int, sheet: Sheet) -> None:
        self.number, self.sheet = number, sheet
        self.line_starts = [0, *(m.end() for m in re.finditer(r"\r\n|[\n\r\f]", sheet.text))]

    def rules(self) -> Iterator[Rule]:
        nodes = tinycss2.parse_stylesheet(_tokens(self.sheet.text))
        return self._group(nodes, self.sheet.applies, editable=self.sheet.editable)

    def _group(self, nodes: list[Node], applies: Applies, *, editable: bool) -> Iterator[Rule]:
        for node in nodes:
            if node.type == "qualified-rule":
                offset = self.line_starts[node.source_line - 1] + node.source_column - 1
                place = (self.number, offset) if editable else None
                yield from _style_rule(node.prelude, node.content, applies, place)
            elif _is_group(node):
                yield from self._group(
                    tinycss2.parse_rule_list(node.content),
                    max(applies, _group_applies(node)),
                    # Layers and scopes rank their rules in ways of their own.
                    editable=editable and node.lower_at_keyword not in ("layer", "scope"),
                )


def _style_rule(
    prelude: list[Node], content: list[Node], applies: Applies, place: tuple[int, int] | None
) -> Iterator[Rule]:
    selectors = read_selectors(prelude)
    if not all(selector.portable for selector in selectors):
        applies, place = Applies.SOMETIMES, None
    nodes = tinycss2.parse_blocks_contents(content)
    nested = [node for node in nodes if node.type == "qualified-rule" or _is_group(node)]
    declarations = _declarations(nodes)
    if nested or not all(map(_stands_alone, declarations)):
        applies, place = max(applies, Applies.USUALLY), None
    for selector in selectors:
        if selector.query and declarations:
            when = applies if selector.exact else Applies.SOMETIMES
            yield Rule(selector, declarations, when, place)
    for node in nested:
        inner = _nested(prelude, node.prelude) if node.type == "qualified-rule" else prelude
        yield from _style_rule(inner, node.content, Applies.SOMETIMES, None)


def _nested(outer: list[Node], inner: list[Node]) -> list[Node]:
    parent = f":is({tinycss2.serialize(outer)})"
    written = (selector.written for selector in read_selectors(inner))
    members = (text.replace("&", parent) if "&" in text else f"{parent} {text}" for text in written)
    text = ",".join(members)
    # Each level can multiply the length. Past this, the rule is taken to match anything.
    return _tokens(text if len(text) < 2000 else ":is(*, #a#a#a#a)")


def _is_group(node: Node) -> bool:
    return node.type == "at-rule" and node.lower_at_keyword in _GROUPS and bool(node.content)


def _group_applies(group: Node) -> Applies:
    if group.lower_at_keyword == "media":
        return media_applies(tinycss2.serialize(group.prelude))
    return Applies.USUALLY if group.lower_at_keyword == "layer" else Applies.SOMETIMES


def _tokens(text: str) -> list[Node]:
    tokens: list[Node] = tinycss2.parse_component_value_list(text, skip_comments=True)
    return tokens


def _declarations(nodes: list[Node]) -> tuple[Declaration, ...]:
    return tuple(
        Declaration(
            node.name if node.name.startswith("--") else node.lower_name,
            tinycss2.serialize(node.value).strip(" \n"),
            node.important,
            tinycss2.serialize_identifier(node.name),
        )
        for node in nodes
        if node.type == "declaration"
    )


def _stands_alone(declaration: Declaration) -> bool:
    """False if the value has an unclosed string or escape, which would swallow what follows."""
    rest = re.sub(r'\\.|"(?:[^"\\\n]|\\.)*"', "", declaration.value)
    return '"' not in rest and "\\" not in rest
