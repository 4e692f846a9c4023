"""The parts of python-liquid that are replaced, to give Shopify's results within our limits.

The library parses. `adapt` then turns each part that would behave otherwise into its subclass here.
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from io import StringIO
from typing import Any, TextIO

from liquid import BoundTemplate, RenderContext, Undefined
from liquid.ast import Node
from liquid.builtin.expressions import FilteredExpression, LoopExpression, StringLiteral, logical
from liquid.builtin.expressions.primitive import Blank, Empty, RangeLiteral
from liquid.builtin.output import OutputNode
from liquid.builtin.tags.capture_tag import CaptureNode
from liquid.builtin.tags.case_tag import _AnyExpression
from liquid.builtin.tags.cycle_tag import CycleNode
from liquid.builtin.tags.tablerow_tag import TablerowNode
from liquid.expression import Expression
from liquid.token import Token
from markupsafe import escape

from templates import filters, values
from templates.comparisons import OPERATORS
from templates.scope import MAX_ITEMS, RenderError, Scope

_PROPERTIES = {"size": values.size, "first": values.first, "last": values.last}


class Output(StringIO):
    """Counts what is written against the message's allowance."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(newline="")
        self.scope = scope

    def write(self, text: str, /) -> int:
        self.scope.spend(len(text))
        return super().write(text)

    def write_counted(self, text: str) -> None:
        """For text that has already been taken from the allowance."""
        super().write(text)


class Evaluation(RenderContext):
    """One rendering of one field. `token` is how far it has come, for an error to name the line."""

    token: Token

    def __init__(self, template: BoundTemplate, scope: Scope) -> None:
        super().__init__(template, globals=scope)
        self.message = scope

    def get(self, path: list[object], **options: Any) -> object:
        self.token = options["token"]
        self.message.check_time()
        name, *keys = path
        value = self.scope.get(name) if isinstance(name, str) else None
        for key in keys:
            value = member(value, key)
        return None if type(value) is Undefined else value

    def get_buffer(self, buf: object = None) -> StringIO:
        return Output(self.message)

    def loop(self, namespace: Any, forloop: Any) -> AbstractContextManager[RenderContext]:  # type: ignore[override]
        forloop.it = self._counted(forloop.it)
        return super().loop(namespace, forloop)

    def written(self, value: object) -> str:
        text = values.output(value)
        return escape(text) if self.autoescape else text

    def _counted(self, items: Iterator[object]) -> Iterator[object]:
        token = self.token
        for item in items:
            self.token = token
            self.message.check_time()
            self.message.loops += 1
            if self.message.loops > MAX_ITEMS:
                raise RenderError(f"loops more than the limit of {MAX_ITEMS:,} times")
            yield item


def member(value: Any, key: object) -> object:
    if isinstance(key, str):
        if isinstance(value, dict | Mapping) and key in value:
            return value[key]
        return _PROPERTIES[key](value) if key in _PROPERTIES else None
    if type(key) is int and isinstance(value, list) and -len(value) <= key < len(value):
        return value[key]
    return None


class Written(OutputNode):
    __slots__ = ()

    def render_to_output(self, context: Any, buffer: TextIO) -> int:
        return buffer.write(context.written(self.expression.evaluate(context)))


class _Cycle(CycleNode):
    __slots__ = ()

    def render_to_output(self, context: Any, buffer: TextIO) -> int:
        name = (values.text(self.group.evaluate(context)),) if self.group else ()
        turn = context.cycle(name or ", ".join(map(str, self.args)), len(self.args))
        value = self.args[turn].evaluate(context) if turn < len(self.args) else None
        return buffer.write(context.written(value))


class _Tablerow(TablerowNode):
    __slots__ = ()

    def render_to_output(self, context: Any, buffer: TextIO) -> int:
        before = buffer.tell()
        super().render_to_output(context, buffer)
        if buffer.tell() == before and values.is_true(self.expression.iterable.evaluate(context)):
            buffer.write('<tr class="row1">\n</tr>\n')
        return buffer.tell() - before


class _Filtered(FilteredExpression):
    __slots__ = ()

    def evaluate(self, context: Any) -> object:
        value = self.left.evaluate(context)
        for use in self.filters or ():
            given, options = use.evaluate_args(context)
            context.token, function = use.token, context.env.filters[use.name]
            value = filters.call(use.name, function, context.message, value, *given, **options)
        return value


class _Comparison(logical.EqExpression):
    __slots__ = ()

    def evaluate(self, context: Any) -> bool:
        return _compare(context, self, self.left, self.token.value, self.right)


class _When(_AnyExpression):
    __slots__ = ()

    def evaluate(self, context: Any) -> list[bool]:
        return [_compare(context, self, self.left, "==", right) for right in self.expressions]


def _compare(
    context: Evaluation, at: Expression, left: Expression, operator: str, right: Expression
) -> bool:
    one, other = left.evaluate(context), right.evaluate(context)
    for word, value, beside in ((right, one, left), (left, other, right)):
        if (test := _TESTS.get(type(word))) and not (operator == "contains" and word is right):
            holds = type(beside) not in _TESTS and test(value)
            return holds if operator == "==" else operator in ("!=", "<>") and not holds
    context.token = at.token
    return OPERATORS[operator](one, other)


class _Blank(Blank):
    """`blank` evaluates to empty text, except in a comparison."""

    __slots__ = ()

    def evaluate(self, _: RenderContext) -> Any:
        return ""


class _Empty(Empty):
    __slots__ = ()
    evaluate = _Blank.evaluate


_TESTS = {_Blank: values.is_blank, _Empty: values.is_empty}


class _Loop(LoopExpression):
    __slots__ = ()

    def evaluate(self, context: Any) -> tuple[Iterator[object], int]:
        whole, name = self.iterable.evaluate(context), f"{self.identifier}-{self.iterable}"
        offset = self.offset.evaluate(context) if self.offset else None
        limit = self.limit.evaluate(context) if self.limit else None
        context.token = self.token
        start = context.stopindex(name) if offset == "continue" else _bound("offset", offset) or 0
        count = _bound("limit", limit)
        stop = None if count is None else max(start + count, 0)
        if isinstance(whole, dict):
            whole = [list(pair) for pair in whole.items()]
        if isinstance(whole, list | range):
            chosen = whole[max(start, 0) : stop]
        else:
            chosen = [whole] if isinstance(whole, str) and whole else []
        context.stopindex(name, start + len(chosen))
        return iter(chosen[::-1] if self.reversed else chosen), len(chosen)


def _bound(name: str, value: object) -> int | None:
    try:
        return None if values.is_nil(value) else values.integer(value)
    except RenderError as error:
        raise RenderError(f"a loop's {name} {error}") from None


class _Range(RangeLiteral):
    """A range with a size limit. The library's own misses reversed, searched and filtered
    ranges.
    """

    __slots__ = ()

    def evaluate(self, context: Any) -> range:
        start, end = (int(values.number(part.evaluate(context))) for part in self.children())
        context.token = self.token
        if end - start >= MAX_ITEMS:
            raise RenderError(f"has a range of more than {MAX_ITEMS:,} numbers")
        context.message.check_time()
        return range(start, end + 1)


class _Text(StringLiteral):
    """A plain string. The library marks literals as HTML, which escapes appended data too early."""

    __slots__ = ()

    def evaluate(self, context: RenderContext) -> str:
        return self.value


_REPLACEMENTS: dict[type, type] = {
    Blank: _Blank,
    CycleNode: _Cycle,
    Empty: _Empty,
    FilteredExpression: _Filtered,
    LoopExpression: _Loop,
    RangeLiteral: _Range,
    StringLiteral: _Text,
    TablerowNode: _Tablerow,
    _AnyExpression: _When,
    logical.ContainsExpression: _Comparison,
    logical.EqExpression: _Comparison,
    logical.GeExpression: _Comparison,
    logical.GtExpression: _Comparison,
    logical.LeExpression: _Comparison,
    logical.LtExpression: _Comparison,
    logical.NeExpression: _Comparison,
}


def adapt(part: Node | Expression) -> None:
    if replacement := _REPLACEMENTS.get(type(part)):
        part.__class__ = replacement
    elif isinstance(part, CaptureNode):
        part.block.blank = False  # or the library drops a captured space or line break
