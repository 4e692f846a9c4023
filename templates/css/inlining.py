"""Copies the rules of an email's style sheets into its `style` attributes.

All else stays as it was written, the sheets included: clients add elements and states of their own
for those to match.
"""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from templates.css import gmail
from templates.css.cascade import Entry, Match, Styling, resolve
from templates.css.selectors import is_valid
from templates.css.sheets import Applies, Rule, Sheet, media_applies, read_rules
from templates.markup import HEAD_TAGS, Edit, Source, Tag, edited
from templates.scope import MAX_CHARACTERS, too_long

_NUMBER = "data-notifyhub-tag"  # maps a parsed element back to its source tag
_TESTS_STYLING = re.compile(r"(?i)(?:(?<![\w.#:\\-])[a-z]\w*)?\[\s*(?:style|class)\b[^\]]*\]")
_RELATES = re.compile(r"[\s>+~:]")
_LONGEST_CACHED_SHEETS = 200_000
_LONGEST_CACHED_STYLE = 2_000

_cached_rules = lru_cache(maxsize=32)(read_rules)
_cached_resolve = lru_cache(maxsize=4096)(resolve)


class _View:
    """The document as one kind of client parses it."""

    def __init__(self, source: Source, edits: list[Edit]) -> None:
        self.tree = LexborHTMLParser(edited(source.text, edits))
        self.elements = [(node, node.attributes) for node in self.tree.css("*")]
        while doctype := self.elements[0][0].prev:  # Lexbor would take it for the first child
            doctype.decompose()
        # An element that the parser supplied, such as <tbody>, has no tag.
        self.numbers = {
            node.mem_id: int(number)
            for node, attributes in self.elements
            if (number := attributes.get(_NUMBER) or "").isdecimal()
        }
        self.classes = set(
            " ".join(given.get("class") or "" for _, given in self.elements).lower().split()
        )

    def find(self, query: str) -> set[int]:
        return {node.mem_id for node in self.tree.css(query)}

    def depends_on_structure(self, rule: Rule) -> bool:
        return rule.selector.classes <= self.classes and bool(_RELATES.search(rule.selector.query))

    def matches(self, rules: list[Rule]) -> dict[int, list[Rule]]:
        found: dict[str, set[int]] = {}
        matches = defaultdict(list)
        for rule in rules:
            if rule.selector.classes <= self.classes:
                if (query := rule.selector.query) not in found:
                    found[query] = self.find(query)
                for element in found[query]:
                    matches[element].append(rule)
        return matches


class StyledDocument:
    def __init__(self, html: str) -> None:
        self._source = source = Source(html)
        self._sheet_tags = [tag for tag in source.tags if _is_sheet(tag)]
        sheets = tuple(map(_sheet, self._sheet_tags))
        is_small = sum(len(sheet.text) for sheet in sheets) <= _LONGEST_CACHED_SHEETS
        self._rules = (_cached_rules if is_small else read_rules)(sheets)
        marks = [
            (tag, Edit(tag.match.end("name"), tag.match.end("name"), f' {_NUMBER}="{number}"'))
            for number, tag in enumerate(source.tags if self._rules else ())
        ]
        self._view = _View(source, [mark for tag, mark in marks if tag.in_browsers])
        views = [self._view]
        if source.outlook_edits and any(map(self._view.depends_on_structure, self._rules)):
            seen = [mark for tag, mark in marks if tag.in_outlook]
            views.append(_View(source, seen + source.outlook_edits))
        self._stylings = self._resolve(views)

    @property
    def root(self) -> LexborNode:
        return self._view.elements[0][0]

    def style_of(self, element: LexborNode) -> dict[str, str]:
        """The values declared for it that win on a screen."""
        styling = self._stylings.get(element.mem_id)
        return styling.usual if styling else {}

    def inlined(self) -> str:
        """The HTML with its styles inlined. Call this last, since it changes the tree."""
        classes: dict[tuple[Entry, ...], str] = {}
        changes = self._changes(classes)
        written = ",".join(rule.selector.written for rule in self._rules)
        tests = _tests_of_styling(written)
        before = {test: self._view.find(test) for test in tests}
        for element, attributes in changes if tests else ():
            for name, value in attributes.items():
                element.attrs[name] = value
        # Selectors such as td[class=wide] must go on matching what they did.
        disturbed = set[int]().union(*(before[test] ^ self._view.find(test) for test in tests))
        edits = self._repeats(classes)
        edits = self._sheet_for_gmail(edits) + edits
        for element, attributes in changes:
            if element.mem_id not in disturbed:
                tag = self._source.tags[self._view.numbers[element.mem_id]]
                edits += _attribute_edits(tag, attributes)
        return edited(self._source.text, edits)

    def _resolve(self, views: list[_View]) -> dict[int, Styling]:
        found = [view.matches(self._rules) for view in views]
        # One tag may give several elements: one in each view, and more if it is misnested.
        by_tag: dict[int, list[list[Rule]]] = defaultdict(list)
        for view, matches in zip(views, found, strict=True):
            for element, number in view.numbers.items():
                by_tag[number].append(matches[element])
        order = {rule: place for place, rule in enumerate(self._rules)}
        stylings = {}
        for node, attributes in self._view.elements:
            rules, style = found[0][node.mem_id], attributes.get("style") or ""
            others = by_tag.get(self._view.numbers.get(node.mem_id, -1), [rules])
            if style or any(others):
                is_small = len(style) <= _LONGEST_CACHED_STYLE
                agreed = _agreed(rules, others, order)
                stylings[node.mem_id] = (_cached_resolve if is_small else resolve)(agreed, style)
        return stylings

    def _changes(
        self, classes: dict[tuple[Entry, ...], str]
    ) -> list[tuple[LexborNode, dict[str, str]]]:
        """New attributes by element. `classes` is given a name for each set of repeated rules."""
        names = (f"nh{n}" for n in range(1, MAX_CHARACTERS) if f"nh{n}" not in self._source.text)
        changes, room = {}, MAX_CHARACTERS
        for node, given in self._view.elements:
            number, styling = self._view.numbers.get(node.mem_id), self._stylings.get(node.mem_id)
            if number is None or not styling or styling.style == (given.get("style") or ""):
                continue
            if not _takes_styles(self._source.tags[number]) or _is_ignored(given):
                continue
            attributes = {"style": styling.style}
            if styling.repeated:
                name = classes.get(styling.repeated) or next(names)
                classes[styling.repeated] = name
                attributes["class"] = f"{given.get('class') or ''} {name}".lstrip()
            changes[number] = (node, attributes)
            if (room := room - len(styling.style)) < 0:
                raise too_long()
        return list(changes.values())

    def _repeats(self, classes: dict[tuple[Entry, ...], str]) -> list[Edit]:
        """Edits that add each repeated rule just before its original, to share its conditions and
        order.
        """
        by_class: dict[tuple[Rule, str], str] = defaultdict(str)
        for entries, name in classes.items():
            for rule, declaration in entries:
                by_class[rule, name] += f"{declaration} !important;"
        selectors = defaultdict(list)
        for (rule, name), block in by_class.items():
            if rule.place:
                selectors[rule.place, block].append(rule.selector.narrowed(name))
        edits = []
        for ((sheet, offset), block), members in selectors.items():
            at = self._sheet_tags[sheet].match.start("content") + offset
            edits.append(Edit(at, at, f"{', '.join(members)} {{{block}}} "))
        return edits

    def _sheet_for_gmail(self, repeats: list[Edit]) -> list[Edit]:
        read = [tag for tag in self._sheet_tags if tag.in_browsers]
        size = sum(len(tag.match["content"].encode(errors="replace")) for tag in read)
        plain = [tag.match for tag in read if _sheet(tag).applies is Applies.ALWAYS]
        if not plain or size + sum(len(edit.text) for edit in repeats) <= gmail.MOST_BYTES:
            return []
        sheets = tuple(edited(self._source.text, repeats, *each.span("content")) for each in plain)
        return [Edit(plain[0].start(), plain[0].start(), gmail.sheet_of_media_queries(sheets))]


def _is_sheet(tag: Tag) -> bool:
    return tag.name == "style" and tag.get("type").lower() in ("", "text/css")


def _sheet(tag: Tag) -> Sheet:
    media = tag.get("media").strip().lower()
    applies = Applies.ALWAYS if media in ("", "all") else media_applies(media)
    as_written = tag.conditional or tag.get("data-css-inline") == "ignore"
    if as_written:
        applies = max(applies, Applies.USUALLY if tag.in_browsers else Applies.SOMETIMES)
    return Sheet(tag.match["content"], applies, editable=not as_written)


def _agreed(
    rules: list[Rule], others: list[list[Rule]], order: dict[Rule, int]
) -> tuple[Match, ...]:
    """A rule that matches only some of a tag's elements does not always apply to it."""
    if all(other == rules for other in others):
        return tuple((rule, rule.applies) for rule in rules)
    counts = Counter(rule for other in others for rule in other)
    doubts = dict.fromkeys(counts, Applies.SOMETIMES) | {
        rule: Applies.ALWAYS if counts[rule] == len(others) else Applies.USUALLY for rule in rules
    }
    return tuple((r, max(r.applies, doubts[r])) for r in sorted(counts, key=order.__getitem__))


@lru_cache(maxsize=32)
def _tests_of_styling(selectors: str) -> set[str]:
    return set(filter(is_valid, _TESTS_STYLING.findall(selectors)))


def _takes_styles(tag: Tag) -> bool:
    return tag.name not in HEAD_TAGS and tag.name != "head" and ":" not in tag.name  # VML


def _is_ignored(attributes: dict[str, str | None]) -> bool:
    return attributes.get("data-css-inline") == "ignore"


def _attribute_edits(tag: Tag, attributes: dict[str, str]) -> list[Edit]:
    given = list(tag.attributes())
    spans = {each["name"].lower(): each.span() for each in reversed(given)}
    # After an `a=` that lacks its value, a new attribute would be read as that value.
    end = next((e.end() for e in reversed(given) if e["value"] != ""), tag.match.end("name"))
    edits = []
    for name, value in attributes.items():
        text = '{}="{}"'.format(name, value.replace("&", "&amp;").replace('"', "&quot;"))
        edits.append(Edit(*spans[name], text) if name in spans else Edit(end, end, f" {text}"))
    return edits
