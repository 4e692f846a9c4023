"""Mistakes that leave a template renderable, though it sends blanks or fails on real data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches
from itertools import chain, islice, pairwise
from typing import Any

from liquid import RenderContext
from liquid.ast import Node
from liquid.builtin.expressions import FilteredExpression, LoopExpression, Path
from liquid.builtin.expressions.filtered import Filter
from liquid.builtin.tags.assign_tag import AssignNode
from liquid.expression import Expression
from liquid.token import TOKEN_CONTENT, TOKEN_EXPRESSION

from templates import filters
from templates.engine import Field
from templates.evaluation import Evaluation
from templates.parsing import as_typed, walk, where
from templates.scope import ADDED_VARIABLES, Context, RenderError, Scope

_OF_ANY_VALUE = ("size", "first", "last")
MOST_WARNINGS = 20  # for one text
_TEST_INPUTS: tuple[object, ...] = (1, [{}])  # every filter can work on one or the other
_IN_SINGLE_BRACES = re.compile(r"(?<!\{)\{ *((?:data|user|actor|tenant)\.[\w.]+)[^{}]{0,100}\}")


@dataclass(frozen=True)
class Shape:
    """What is known of a value before there is a message."""

    fields: Mapping[str, "Shape"] = field(default_factory=dict)
    closed: bool = False  # it has no other fields
    item: "Shape | None" = None  # of a list
    rest: str = ""  # the field under which any other name is probably found


ANYTHING = Shape()
SCALAR = Shape(closed=True)


def _record(names: str, rest: str = "", **others: Shape) -> Shape:
    return Shape(dict.fromkeys(names.split(), SCALAR) | others, closed=True, rest=rest)


_SCALARS = (
    *("content", "direction", "language", "locale", "subject"),
    *("now", "today", "preferences_url", "unsubscribe_url"),
)
_COUNTERS = "first index index0 last length rindex rindex0"
_LOOPS = {
    "forloop": _record(f"{_COUNTERS} name", parentloop=ANYTHING),
    "tablerowloop": _record(f"{_COUNTERS} col col0 col_first col_last row"),
}
USER = _record("id name email phone locale timezone", "attributes", attributes=ANYTHING)
ACTOR = _record("id name", "attributes", attributes=ANYTHING)
TENANT = _record("id name email_from", "attributes", attributes=ANYTHING)


def variables(
    schema: object = None, sample: object = None, *, digest: bool = True
) -> dict[str, Shape]:
    """What the templates of a type see, given the JSON Schema and the sample of its data."""
    data = _described(schema or {}, sample)
    events = Shape(closed=True, item=_record("occurred_at", "data", data=data, actor=ACTOR))
    actors = Shape(closed=True, item=ACTOR)
    return dict.fromkeys(_SCALARS, SCALAR) | {
        "data": data,
        "digest": _record("count actor_count", events=events, actors=actors) if digest else SCALAR,
        "user": USER,
        "actor": ACTOR,
        "tenant": TENANT,
    }


def _described(schema: Any, sample: object) -> Shape:
    if not isinstance(schema, dict) or schema.keys() & {"$ref", "allOf", "anyOf", "oneOf", "if"}:
        return ANYTHING
    closed = schema.get("additionalProperties") is False and "patternProperties" not in schema
    declared = _or_empty(schema.get("properties"), dict)
    shown = _or_empty(sample, dict)
    names = declared if closed else [*declared, *_or_empty(schema.get("required"), list), *shown]
    first = next(iter(_or_empty(sample, list)), None)
    has_items = "items" in schema or first is not None
    return Shape(
        {name: _described(declared.get(name, {}), shown.get(name)) for name in names},
        closed=closed,
        item=_described(schema.get("items", {}), first) if has_items else None,
    )


def _or_empty(value: object, kind: type) -> Any:
    return value if isinstance(value, kind) else kind()


def warnings(text: Field, known: Mapping[str, Shape]) -> list[str]:
    reader = _Reader(text)
    own = ADDED_VARIABLES.intersection(reader.assigned)
    shapes = {name: shape for name, shape in known.items() if name not in own}
    found = chain(_passed_over(text), reader.nodes(text.template.nodes, shapes))
    return list(dict.fromkeys(islice(found, MOST_WARNINGS)))


def _passed_over(text: Field) -> Iterator[str]:
    """Warnings for text that was meant as Liquid, but that the parser drops or prints as it is."""
    tokens = list(text.template.env.tokenizer()(text.source))
    for token, following in pairwise(tokens):
        if token.is_tag("else") and following.kind == TOKEN_EXPRESSION:
            yield f"has a condition after else{where(token)}, which is ignored; did you mean elsif?"
    for token in tokens:
        if token.kind == TOKEN_CONTENT and (match := _IN_SINGLE_BRACES.search(token.value)):
            at = where(token._replace(start_index=token.start_index + match.start()))
            yield f"has {match[1]} in single braces{at}; did you mean {{{{ {match[1]} }}}}?"


class _Reader:
    """Follows the text from top to bottom, with the shape of each variable at that point."""

    def __init__(self, text: Field) -> None:
        self.template = text.template
        self.context = RenderContext(text.template)
        parts = list(walk(text.template))
        nodes = [part for part in parts if isinstance(part, Node)]
        self.assigned = Counter(name for node in nodes for name in node.template_scope())
        self.of_loops = {name for node in nodes for name in node.block_scope()}
        self.asks_for_digest = any(type(p) is Path and p.path == ["digest"] for p in parts)

    def nodes(self, nodes: Iterable[Node], known: dict[str, Shape]) -> Iterator[str]:
        for node in nodes:
            inner = known
            for expression in node.expressions():
                yield from self._expression(expression, known)
                if isinstance(expression, LoopExpression):
                    item = self._shape(expression.iterable, known).item or ANYTHING
                    inner = known | {name: _LOOPS.get(name, item) for name in node.block_scope()}
            yield from self.nodes(node.children(self.context), inner)
            for name in node.template_scope():
                # Of several assignments, any may be the one that holds.
                if isinstance(node, AssignNode) and self.assigned[name] == 1:
                    known[name] = ANYTHING if name in known else self._shape(node.expression, known)
                else:
                    known[name] = ANYTHING

    def _expression(self, expression: Expression, known: Mapping[str, Shape]) -> Iterator[str]:
        if isinstance(expression, Path):
            yield from self._path(expression, known)
        elif isinstance(expression, FilteredExpression):
            for use in expression.filters or ():
                yield from self._arguments(use)
        for child in expression.children():
            yield from self._expression(child, known)

    def _path(self, path: Path, known: Mapping[str, Shape]) -> Iterator[str]:
        root, *keys = path.path
        if not isinstance(root, str):
            return
        if root not in known and root in self.of_loops and root not in self.assigned:
            yield f"uses {as_typed(root)} outside its loop{where(path.token)}"
        elif root == "digest" and known[root] is SCALAR:
            if not self.asks_for_digest:
                yield f"uses digest{where(path.token)}, but this type has no digest"
        else:
            shape, name = known.get(root, ANYTHING), as_typed(root)
            for key in keys:
                if isinstance(key, str) and (hint := _mistaken(shape, name, key)):
                    yield f"uses the unknown field {name}.{key}{where(path.token)}; {hint}"
                shape, name = _inside(shape, key), name + _step(key)

    def _arguments(self, use: Filter) -> Iterator[str]:
        """Tries a filter whose arguments are all written out."""
        if (not use.args and use.name != "plural") or any(map(_reads_a_variable, use.children())):
            return
        scope, causes = Scope(Context({}, {}, "", "")), []
        for value in _TEST_INPUTS:
            try:
                given, options = use.evaluate_args(Evaluation(self.template, scope))
                filters.call(use.name, filters.IN_TEXT[use.name], scope, value, *given, **options)
            except RenderError as error:
                causes.append(str(error))
            else:
                return
        yield f"cannot be rendered{where(use.token)}: {causes[0]}"

    def _shape(self, expression: Expression, known: Mapping[str, Shape]) -> Shape:
        if isinstance(expression, FilteredExpression) and not expression.filters:
            expression = expression.left
        if not isinstance(expression, Path):
            return ANYTHING
        shape = known.get(str(expression.path[0]), ANYTHING)
        for key in expression.path[1:]:
            shape = _inside(shape, key)
        return shape


def _reads_a_variable(expression: Expression) -> bool:
    return isinstance(expression, Path) or any(map(_reads_a_variable, expression.children()))


def _inside(shape: Shape, key: object) -> Shape:
    if isinstance(key, str) and key in shape.fields:
        return shape.fields[key]
    return shape.item if shape.item and (type(key) is int or key in ("first", "last")) else ANYTHING


def _step(key: object) -> str:
    return f".{key}" if isinstance(key, str) else f"[{key}]"


def _mistaken(shape: Shape, name: str, key: str) -> str:
    """What to tell the author if `key` is no field of `name`, or else nothing."""
    if key in shape.fields or key in _OF_ANY_VALUE:
        return ""
    if not shape.closed:
        close = next((one for one in shape.fields if _is_typo(key, one)), "")
        return close and f"did you mean {name}.{close}? If not, add it to the type's data"
    near = get_close_matches(key.lower(), shape.fields, n=1, cutoff=0.75)
    meant = near or [word for word in shape.fields if word in re.split("[_-]", key.lower())]
    if shape.rest and key.lower().replace("_", "") not in shape.fields:
        meant = [*meant, f"{shape.rest}.{key}"] if near else [f"{shape.rest}.{key}", *meant]
    if meant:
        return f"did you mean {' or '.join(f'{name}.{one}' for one in meant)}?"
    return f"{name} has {', '.join(sorted(shape.fields)) or 'no fields'}"


def _is_typo(typed: str, known: str) -> bool:
    """Whether `typed` is one letter from `known`. Digits are no typo: line2 may be undeclared."""
    if re.sub("[0-9]", "", typed) == re.sub("[0-9]", "", known):
        return False
    typed, known = (name.lower().replace("_", "") for name in (typed, known))
    longest = max(len(typed), len(known))
    if typed == known or longest < 5 or abs(len(typed) - len(known)) > 1:
        return typed == known
    alike = sum(block.size for block in SequenceMatcher(None, typed, known).get_matching_blocks())
    return longest - alike == 1
