"""Which declarations can go into one element's `style` without changing what wins.

The sheets stay in the email, so leaving a declaration there is always safe. An inlined one beats
every rule that is not `!important`, such as a dark-mode colour that used to beat it. Such a rule is
repeated for this element as `!important`. If that would change the winner for another property, the
declaration is not inlined.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from templates.css.properties import Properties
from templates.css.sheets import Applies, Declaration, Rule, read_style

# Values that every client reads, so that nothing before them is a fallback.
_PLAIN = re.compile(
    r"(?:(?:-?[\d.]++(?:px|pt|em|%)?|#[0-9a-f]{3}|#[0-9a-f]{6}|auto|black|blue|bold|bottom|center"
    r"|left|middle|none|normal|red|right|solid|top|underline|white)(?:\s+|$))+",
    re.IGNORECASE,
)

Match = tuple[Rule, Applies]  # a rule, and when it applies to this element
Entry = tuple[Rule, Declaration]


@dataclass(frozen=True, slots=True)
class Styling:
    style: str  # the element's new `style`
    repeated: tuple[Entry, ...]  # to be repeated for it as !important
    usual: dict[str, str]  # the values that win on a screen, the strongest last


def resolve(matches: tuple[Match, ...], style: str) -> Styling:
    """`matches` come weakest first, and `style` is the element's own."""
    own = read_style(style)
    entries = [(rule, when, each) for rule, when in matches for each in rule.declarations]
    inlined, repeated = _divide(entries, own)
    # Append !important declarations without the flag, since the sheet still enforces them. Inline,
    # the flag would beat media queries, and Outlook drops it.
    forced = [each for _, when, each in entries if each.important and when is Applies.ALWAYS]
    before = _written(_without_overridden(inlined, own))
    after = _written(_without_overridden([(None, each) for each in forced], ()))
    separator = ";" if after and style.strip() and not style.rstrip().endswith(";") else ""
    usual = [each for _, when, each in entries if when <= Applies.USUALLY]
    return Styling(before + style + separator + after, repeated, _winners([*usual, *own]))


def _divide(
    entries: list[tuple[Rule, Applies, Declaration]], own: tuple[Declaration, ...]
) -> tuple[list[Entry], tuple[Entry, ...]]:
    """The normal declarations to inline, and those to repeat."""
    # For each property, the specificity of the weakest rule that says !important.
    forced = {d.name: rule.selector.specificity for rule, _, d in entries[::-1] if d.important}
    important = Properties(forced)
    stronger = Properties(d.name for d in own if not d.important)  # a repeat must not beat these
    left = Properties()  # properties left in the sheet, so nothing weaker may be inlined
    movable: list[tuple[Rule, Applies, Declaration]] = []
    for rule, when, each in reversed(entries):
        if each.important:
            continue
        if when is Applies.ALWAYS:
            can_move = not left.overlap(each.name)
        else:
            # A repeat has one more class, and must still lose to what was !important before.
            a, b, c = rule.selector.specificity
            loses = all(forced[name] > (a, b + 1, c) for name in important.overlapping(each.name))
            can_move = bool(rule.place) and loses and not stronger.overlap(each.name)
        if can_move:
            movable.append((rule, when, each))
        else:
            left.add(each.name)
        if when is Applies.ALWAYS or not can_move:
            stronger.add(each.name)
    inlined, repeated, moved = [], [], Properties()
    for rule, when, each in reversed(movable):
        if when is Applies.ALWAYS:
            inlined.append((rule, each))
        elif moved.overlap(each.name):
            repeated.append((rule, each))
        else:
            continue
        moved.add(each.name)
    return inlined, tuple(repeated)


def _without_overridden(
    entries: Iterable[tuple[Rule | None, Declaration]], own: tuple[Declaration, ...]
) -> list[Declaration]:
    """Drop overridden declarations, except within one rule or if the later may be unsupported."""
    entries = list(dict.fromkeys(reversed(list(entries))))
    names = Properties(each.name for _, each in entries)
    settled: dict[str, object] = {each.name: own for each in own if _PLAIN.fullmatch(each.value)}
    kept: dict[Declaration, None] = {}
    for rule, each in entries:
        overridden = settled.get(each.name, rule) is not rule
        if not overridden or any(name != each.name for name in names.overlapping(each.name)):
            kept.setdefault(each)
        if _PLAIN.fullmatch(each.value):
            settled.setdefault(each.name, rule)
    return list(reversed(kept))


def _written(declarations: list[Declaration]) -> str:
    # Single quotes need no entity in the attribute, and some clients misread entities there.
    texts = (f"{each};" for each in declarations)
    return "".join(text if re.search(r"['\\]", text) else text.replace('"', "'") for text in texts)


def _winners(declarations: list[Declaration]) -> dict[str, str]:
    values: dict[str, str] = {}
    for each in sorted(declarations, key=lambda each: each.important):
        values.pop(each.name, None)
        values[each.name] = each.value.lower()
    return values
