"""What a selector can match in any client and state, and how specific it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from selectolax.lexbor import LexborHTMLParser, SelectolaxError
from tinycss2 import parse_component_value_list, serialize
from tinycss2.ast import Node

Specificity = tuple[int, int, int]

# Pseudo-classes that the document alone decides.
_STRUCTURAL = re.compile(r"any-link|root|empty|(first|last|only|nth|nth-last)-(child|of-type)")
_LOGICAL = {"has", "is", "not", "where"}
_STATES = {"active", "checked", "focus", "hover", "link", "target", "visited"}
_PSEUDO_ELEMENTS = {"after", "before", "first-letter", "first-line"}
# What clients put around a message or on its elements: Outlook.com, Gmail, Samsung, Thunderbird.
_CLIENT_HOOK = re.compile(
    r"\[(data-ogs[bc]|data-outlook-cycle|owa)\b.*\]"
    r"|#Message(ViewBody|WebViewDiv)|\.moz-text-html"
)
_GMAIL_HOOK = re.compile(r"u\s*[+~]\s*")
_BARE_PSEUDO = re.compile(r"""(\\.|"(?:[^"\\]|\\.)*")|(?<![^\s>+~(,]):""")
_NO_DOCUMENT = LexborHTMLParser("")


@dataclass(frozen=True, slots=True)
class Selector:
    query: str  # finds every element that it could match; empty if it styles none
    exact: bool  # it matches just those, in every client and state
    portable: bool  # otherwise some clients drop the whole rule, which hacks rely on
    specificity: Specificity
    classes: frozenset[str]  # a document that lacks one of these has no match
    halves: tuple[str, str]  # as written, cut where a class can be added to its subject

    @property
    def written(self) -> str:
        return "".join(self.halves)

    def narrowed(self, class_name: str) -> str:
        return f".{class_name}".join(self.halves)


def read_selectors(tokens: list[Node]) -> list[Selector]:
    members: list[list[Node]] = [[]]
    for token in tokens:
        if token == ",":
            members.append([])
        else:
            members[-1].append(token)
    selectors = [_read(list(_parts(member))) for member in members]
    written = {selector.written for selector in selectors}
    # Between them, `a:link, a:visited` always apply.
    for place, selector in enumerate(selectors):
        stem, _, state = selector.written.rpartition(":")
        if state in ("link", "visited") and {f"{stem}:link", f"{stem}:visited"} <= written:
            either = _read(list(_parts(parse_component_value_list(f"{stem}:any-link"))))
            selectors[place] = replace(either, halves=selector.halves)
    return selectors


@dataclass(frozen=True, slots=True)
class _Part:
    """A simple selector or a combinator."""

    text: str
    specificity: Specificity = (0, 0, 0)
    exact: bool = True
    portable: bool = True
    is_pseudo_element: bool = False
    class_name: str = ""

    @property
    def is_combinator(self) -> bool:
        return self.text.strip() in ("", ">", "+", "~")


def _parts(tokens: list[Node]) -> Iterator[_Part]:
    prefix = ""
    for token in tokens:
        if token == "." or token == ":":
            prefix += token.value
            continue
        text = prefix + serialize([token])
        if prefix.startswith(":"):
            yield _pseudo(text, token)
        elif _CLIENT_HOOK.fullmatch(text):
            yield _Part(text, (1, 0, 0) if token.type == "hash" else (0, 1, 0), exact=False)
        elif token.type == "hash":
            yield _Part(text, (1, 0, 0), portable=token.is_identifier)
        elif token.type == "ident" and prefix:
            yield _Part(text, (0, 1, 0), class_name=token.value.lower())
        elif token.type == "[] block":
            yield _Part(text, (0, 1, 0))
        else:
            yield _Part(text, (0, 0, int(token.type == "ident")), portable=token != "|")
        prefix = ""
    if prefix:
        yield _Part(prefix, portable=False)


def _pseudo(text: str, token: Node) -> _Part:
    name = getattr(token, "lower_name", None) or getattr(token, "lower_value", "")
    if text.startswith("::") or name in _PSEUDO_ELEMENTS:
        return _Part(text, exact=False, portable=name in _PSEUDO_ELEMENTS, is_pseudo_element=True)
    arguments = getattr(token, "arguments", [])
    if name in _LOGICAL:
        inner = read_selectors(arguments)
        specificity = (0, 0, 0) if name == "where" else max(each.specificity for each in inner)
        portable = all(each.portable for each in inner)
        return _Part(text, specificity, portable and all(each.exact for each in inner), portable)
    if "of" in (words := [getattr(each, "lower_value", "") for each in arguments]):
        a, b, c = max(s.specificity for s in read_selectors(arguments[words.index("of") + 1 :]))
        return _Part(text, (a, b + 1, c), exact=False, portable=False)
    structural = bool(_STRUCTURAL.fullmatch(name))
    return _Part(text, (0, 1, 0), structural, structural or name in _STATES)


def _read(parts: list[_Part]) -> Selector:
    while parts and parts[-1].text.isspace():
        parts.pop()
    written = "".join(part.text for part in parts).lstrip()
    subject = max((n + 1 for n, part in enumerate(parts) if part.is_combinator), default=0)
    # The document lacks the client's wrapper elements, so match only what follows the last of them.
    hooks = [n for n, part in enumerate(parts[:subject]) if _CLIENT_HOOK.fullmatch(part.text)]
    inside = parts[hooks[-1] :] if hooks else parts
    while hooks and not inside[0].is_combinator:
        inside = inside[1:]
    query = _query(inside)
    if in_gmail := _GMAIL_HOOK.match(query):
        query = query[in_gmail.end() :]
    parses = is_valid(query)
    tail = next((p for p in parts[subject:] if p.text[0] in ":["), None)
    cut = next((n for n, part in enumerate(parts) if part is tail), len(parts))
    after = "".join(part.text for part in parts[cut:])
    a, b, c = (sum(part.specificity[n] for part in parts) for n in range(3))
    return Selector(
        query=query if parses and not any(part.is_pseudo_element for part in parts) else "",
        exact=all(part.exact for part in parts) and not in_gmail,
        portable=parses and written[0] not in ">+~" and all(part.portable for part in parts),
        specificity=(a, b, c),
        classes=frozenset(part.class_name for part in inside if part.class_name),
        halves=(written.removesuffix(after), after),
    )


def _query(parts: list[_Part]) -> str:
    """The selector to search with. Parts that depend on the client or state are assumed
    to match.
    """
    query, begins = "", True
    for part in parts:
        query += part.text if part.exact else "*" * begins
        begins = part.is_combinator
    # Without the `*`, Lexbor tries only the nearest ancestor for `:not(.a) p`.
    return _BARE_PSEUDO.sub(lambda found: found[1] or "*:", query.lstrip(" \t\n>+~"))


def is_valid(query: str) -> bool:
    try:
        _NO_DOCUMENT.css(query)
    except SelectolaxError:
        return False
    return True
