"""One field of Liquid: checked when compiled, bounded in time and output when rendered."""

from collections.abc import Iterable, Sequence
from typing import Any

from liquid.ast import Node
from liquid.builtin.content import ContentNode
from liquid.builtin.expressions import FilteredExpression, Path
from liquid.builtin.output import OutputNode
from liquid.exceptions import LiquidInterrupt, LocalNamespaceLimitError
from markupsafe import escape

from templates import values
from templates.evaluation import Evaluation, Output
from templates.parsing import MAX_SOURCE, TemplateError, line_of, parse, walk
from templates.scope import VARIABLES, RenderError, Scope, too_long

__all__ = ["MAX_SOURCE", "Field", "Output", "TemplateError"]


class Field:
    def __init__(
        self,
        source: str,
        *,
        html: bool = False,
        extra: Iterable[str] = (),
        needed: Iterable[tuple[str, str]] = (),
        called: str = "the text",
    ) -> None:
        """`extra` names variables beyond the usual ones, and `called` is its name in errors."""
        known = VARIABLES.union(extra)
        self.template, self.variables = parse(source, known, html=html, needed=needed)
        self.source, self._called = source, called
        pieces = [_plain_piece(node) for node in self.template.nodes]
        # An assignment could hide a variable from the shortcut below.
        parts = walk(self.template)
        assigns = any(isinstance(part, Node) and [*part.template_scope()] for part in parts)
        self._steps = [
            (None if assigns and isinstance(piece, tuple) else piece, node)
            for piece, node in zip(pieces, self.template.nodes, strict=True)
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
        context = Evaluation(self.template, output.scope)
        try:
            for piece, node in self._steps:
                context.token = node.token
                if isinstance(piece, str):
                    output.write(piece)
                elif piece and isinstance(value := _look_up(piece, output.scope), str):
                    output.write(self._as_written(value))
                else:
                    node.render(context, output)
        except LiquidInterrupt:
            pass  # outside a loop, `break` ends the text
        except Exception as error:
            line = line_of(context.token)
            raise RenderError(f"{_cause(error)} (line {line} of {self._called})") from None
        return output.getvalue()


def _cause(error: Exception) -> str:
    if isinstance(error, LocalNamespaceLimitError):
        return str(too_long())
    # Any other message than our own may quote a value.
    return str(error) if isinstance(error, RenderError) else f"failed with {type(error).__name__}"


def _plain_piece(node: Node) -> str | tuple[str, ...] | None:
    """Most fields are only text and `{{ a.b }}`, which need none of Liquid's machinery."""
    if isinstance(node, ContentNode):
        return node.text
    if isinstance(node, OutputNode) and isinstance(
        expression := node.expression, FilteredExpression
    ):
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
    """Render without Liquid. None if a path such as `.size`, or an error, needs the full engine."""
    texts = []
    room = scope.room
    for piece in pieces:
        value = _look_up(piece, scope) if isinstance(piece, tuple) else piece
        if value is None:
            return None
        if type(value) is not str:
            value = values.output(value)
        room -= len(value)
        if room < 0:
            return None
        texts.append(value)
    scope.room = room
    return "".join(texts)
