"""One field of Liquid: checked when compiled, bounded in time and output when rendered."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from difflib import get_close_matches
from functools import partial
from io import StringIO
from typing import Any

from liquid import BoundTemplate, Environment, RenderContext
from liquid.ast import Node
from liquid.builtin.content import ContentNode
from liquid.builtin.expressions import FilteredExpression, Path, StringLiteral
from liquid.builtin.expressions.filtered import Filter
from liquid.builtin.expressions.primitive import RangeLiteral
from liquid.builtin.output import OutputNode
from liquid.exceptions import LiquidError, LocalNamespaceLimitError
from liquid.expression import Expression
from liquid.stringify import to_liquid_string
from liquid.token import Token
from markupsafe import escape

from templates import filters, formats
from templates.scope import MAX_CHARACTERS, MAX_ITEMS, VARIABLES, RenderError, Scope, too_long

MAX_SOURCE = 200_000


class TemplateError(ValueError):
    """Liquid that cannot be published."""


class Output(StringIO):
    """Counts what is written against the message's allowance."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(newline="")
        self.scope = scope

    def write(self, text: str, /) -> int:
        self.scope.spend(len(text))
        return super().write(text)


class Field:
    def __init__(self, source: str, *, html: bool = False, extra: Iterable[str] = ()) -> None:
        """`extra` names variables that this field may use beyond the usual ones."""
        self._template = _parse(source, _HTML if html else _TEXT)
        self.variables = _prepare(self._template, VARIABLES.union(extra))
        pieces = [_plain_piece(node) for node in self._template.nodes]
        # An assignment could hide a variable from the shortcut below.
        assigns = any(isinstance(part, Node) and [*part.template_scope()] for part in self._parts())
        self._steps = [
            (None if assigns and isinstance(piece, tuple) else piece, node)
            for piece, node in zip(pieces, self._template.nodes, strict=True)
        ]
        self._as_written = escape if html else str
        self._pieces = None if html or None in pieces else [p for p in pieces if p is not None]
        texts = [piece for piece in pieces if isinstance(piece, str)]
        self.constant = "".join(texts) if len(texts) == len(pieces) else None

    def render(self, scope: Scope) -> str:
        if self._pieces is not None and (text := _fill(self._pieces, scope)) is not None:
            return text
        return self.render_to(Output(scope))

    def render_to(self, output: Output) -> str:
        context = _BoundedContext(self._template, output.scope)
        try:
            for piece, node in self._steps:
                if isinstance(piece, str):
                    output.write(piece)
                elif piece and isinstance(value := _look_up(piece, output.scope), str):
                    output.write(self._as_written(value))
                else:
                    node.render(context, output)
        except RenderError:
            raise
        except LocalNamespaceLimitError:
            raise too_long() from None
        except Exception as error:
            # Liquid's own message may quote a value.
            line = _line(error.token) if isinstance(error, LiquidError) else ""
            raise RenderError(f"cannot be rendered with this data{line}") from None
        return output.getvalue()

    def _parts(self) -> Iterator[Node | Expression]:
        return _walk(self._template.nodes, RenderContext(self._template))


def _plain_piece(node: Node) -> str | tuple[str, ...] | None:
    """Most fields are only text and `{{ a.b }}`, which need none of Liquid's machinery."""
    if isinstance(node, ContentNode):
        return node.text
    if type(node) is OutputNode and isinstance(expression := node.expression, FilteredExpression):
        path = expression.left.path if isinstance(expression.left, Path) else []
        names = tuple(name for name in path if isinstance(name, str))
        if path and len(names) == len(path) and not expression.filters:
            return names
    return None


def _look_up(path: tuple[str, ...], scope: Scope) -> Any:
    value: Any = scope
    try:
        for name in path:
            value = value[name]
    except (KeyError, TypeError):
        return None
    return value


def _fill(pieces: Sequence[str | tuple[str, ...]], scope: Scope) -> str | None:
    """None when a path needs Liquid's rules after all, as `.size` and `.first` do."""
    texts = []
    room = scope.room
    for piece in pieces:
        value = _look_up(piece, scope) if isinstance(piece, tuple) else piece
        if value is None:
            return None
        if type(value) is not str:
            value = to_liquid_string(value, autoescape=False)
        room -= len(value)
        if room < 0:
            raise too_long()
        texts.append(value)
    scope.room = room
    return "".join(texts)


class _Liquid(Environment):
    local_namespace_limit = 8 * MAX_CHARACTERS  # bytes

    def __init__(self, *, autoescape: bool) -> None:
        super().__init__(autoescape=autoescape)
        del self.tags["include"], self.tags["render"]
        filters.install(self)


_TEXT = _Liquid(autoescape=False)
_HTML = _Liquid(autoescape=True)


class _BoundedContext(RenderContext):
    def __init__(self, template: BoundTemplate, scope: Scope) -> None:
        super().__init__(template, globals=scope)
        self.message = scope

    def get(self, path: list[object], **options: Any) -> object:
        self.message.check_time()
        return super().get(path, **options)

    def filter(self, name: str, token: Token | None) -> Callable[..., object]:
        return partial(filters.call, name, self.env.filters[name], self.message)

    def get_buffer(self, buf: object = None) -> StringIO:
        return Output(self.message)

    def loop(self, namespace: Any, forloop: Any) -> AbstractContextManager[RenderContext]:  # type: ignore[override]
        forloop.it = self._counted(forloop.it)
        return super().loop(namespace, forloop)

    def _counted(self, items: Iterator[object]) -> Iterator[object]:
        for item in items:
            self.message.check_time()
            self.message.loops += 1
            if self.message.loops > MAX_ITEMS:
                raise RenderError(f"loops more than the limit of {MAX_ITEMS:,} times")
            yield item


class _BoundedRange(RangeLiteral):
    """Liquid's limits do not see a range that is reversed, searched or given to a filter."""

    __slots__ = ()

    def evaluate(self, context: RenderContext) -> range:
        numbers = super().evaluate(context)
        if numbers.stop - numbers.start > MAX_ITEMS:
            raise RenderError(f"has a range of more than {MAX_ITEMS:,} numbers")
        assert isinstance(context, _BoundedContext)
        context.message.check_time()
        return numbers


class _TextLiteral(StringLiteral):
    """Liquid takes a quoted string for HTML, so data appended to one is escaped too early."""

    __slots__ = ()

    def evaluate(self, context: RenderContext) -> str:
        return self.value


def _parse(source: str, environment: Environment) -> BoundTemplate:
    if len(source) > MAX_SOURCE:
        raise TemplateError(f"is longer than the limit of {MAX_SOURCE:,} characters")
    try:
        return environment.from_string(source)
    except LiquidError as error:
        raise TemplateError(f"is not valid Liquid: {error.message}{_line(error.token)}") from None


def _prepare(template: BoundTemplate, known: frozenset[str]) -> frozenset[str]:
    """Refuse unknown names, put in the bounded expressions, and return the variables read."""
    assigned: set[str] = set()
    read: dict[str, Token] = {}
    for part in _walk(template.nodes, RenderContext(template)):
        if isinstance(part, Node):
            assigned.update(part.template_scope(), part.block_scope())
        elif isinstance(part, FilteredExpression):
            for use in part.filters or ():
                _check_filter(use, template.env)
        elif isinstance(part, Path) and isinstance(part.path[0], str):
            read[part.path[0]] = part.token
        elif type(part) is RangeLiteral:
            part.__class__ = _BoundedRange
        elif type(part) is StringLiteral:
            part.__class__ = _TextLiteral
    for name in sorted(read.keys() - assigned - known):
        near = get_close_matches(name, known | assigned, n=1, cutoff=0.75) or [f"data.{name}"]
        raise TemplateError(
            f"uses the unknown variable {name}{_line(read[name])}; did you mean {near[0]}?"
        )
    return frozenset(read)


def _walk(nodes: Iterable[Node], context: RenderContext) -> Iterator[Node | Expression]:
    waiting: list[Node | Expression] = list(nodes)
    while waiting:
        yield (part := waiting.pop())
        if isinstance(part, Node):
            waiting += [*part.expressions(), *part.children(context)]
        else:
            waiting += part.children()


def _check_filter(use: Filter, environment: Environment) -> None:
    where = _line(use.token)
    if use.name not in environment.filters:
        near = get_close_matches(use.name, environment.filters, n=1)
        hint = f"; did you mean {near[0]}?" if near else ""
        raise TemplateError(f"uses the unknown filter {use.name}{where}{hint}")
    names = [getattr(argument, "name", None) for argument in use.args]
    values = [None] * (1 + (use.name in formats.FILTERS) + names.count(None))
    try:
        signature = inspect.signature(environment.filters[use.name])
        signature.bind(*values, **dict.fromkeys(filter(None, names)))
    except TypeError as error:
        raise TemplateError(f"misuses the filter {use.name}{where}: {error}") from None


def _line(token: Token | None) -> str:
    if token is None or token.start_index < 0 or "\n" not in token.source.strip():
        return ""
    number = token.source.count("\n", 0, token.start_index) + 1
    return f" (line {number} of the text)"
