"""Pieces of a WHERE clause. Their text is ours; whatever a user wrote is a parameter."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Sql:
    text: str
    params: tuple[object, ...] = field(default=(), hash=False)  # a list is an SQL array


def sql(template: str, **values: object) -> Sql:
    """Fills each `<<name>>` with a piece of SQL or, for any other value, with a parameter."""
    text, *rest = template.split("<<")
    params: list[object] = []
    for part in rest:
        name, tail = part.split(">>", 1)
        value = values[name]
        piece = value if isinstance(value, Sql) else Sql("%s", (value,))
        text += piece.text + tail
        params += piece.params
    return Sql(text, tuple(params))


def joined(separator: str, pieces: Iterable[Sql]) -> Sql:
    listed = list(pieces)
    return Sql(
        separator.join(piece.text for piece in listed),
        tuple(param for piece in listed for param in piece.params),
    )


def all_of(tests: Iterable[Sql]) -> Sql:
    both = joined(" AND ", tests)
    return Sql(f"({both.text or 'true'})", both.params)


def any_of(tests: Iterable[Sql]) -> Sql:
    either = joined(" OR ", tests)
    return Sql(f"({either.text or 'false'})", either.params)


def negated(test: Sql) -> Sql:
    return sql("NOT (<<test>>)", test=test)


def definite(test: Sql) -> Sql:
    """False where the test is NULL, so that its negation holds everyone else.

    The planner cannot see inside, and takes it to pass half of the rows.
    """
    return sql("COALESCE(<<test>>, false)", test=test)
