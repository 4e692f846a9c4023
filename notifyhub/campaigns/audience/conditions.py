"""The entries of `where`."""

from dataclasses import dataclass

from notifyhub.campaigns.audience import values
from notifyhub.campaigns.audience.fields import Attribute, Field, field_named
from notifyhub.campaigns.audience.problems import Problems, shown
from notifyhub.campaigns.where_clauses import Sql, definite, negated

MOST_CONDITIONS = 50
MOST_CONDITIONS_IN_ALL = 250
MOST_VALUES = 1000

SIGNS = {"gt": Sql(">"), "gte": Sql(">="), "lt": Sql("<"), "lte": Sql("<=")}
OPERATORS = ("eq", "ne", "in", *SIGNS, "exists", "contains")


@dataclass(frozen=True)
class Condition:
    test: Sql
    indexed: bool = False  # if indexed, the test is never NULL for a user who is not erased


def read_conditions(problems: Problems, path: str, value: object) -> tuple[Condition, ...]:
    if not isinstance(value, list) or not 1 <= len(value) <= MOST_CONDITIONS:
        problems.add(path, f"Give a list of 1 to {MOST_CONDITIONS} conditions.")
        return ()
    problems.count(path, "conditions", len(value), MOST_CONDITIONS_IN_ALL)
    read = (_condition(problems, f"{path}.{index}", item) for index, item in enumerate(value))
    return tuple(condition for condition in read if condition)


def _condition(problems: Problems, path: str, value: object) -> Condition | None:
    if (given := problems.fields(path, value, ("field", "op", "value"))) is None:
        return None
    field = problems.read(f"{path}.field", field_named, given.get("field"))
    operator = problems.read(f"{path}.op", _operator, given.get("op"))
    if field is None or operator is None:
        return None
    if operator == "contains":
        return _contains(problems, path, field, given.get("value"))
    path = f"{path}.value"
    if operator == "exists":
        wanted = problems.read(path, values.boolean, given.get("value", True))
        return Condition(field.exists() if wanted else _opposite(field.exists()))
    if operator in SIGNS:
        bound = problems.read(path, field.clean_bound, given.get("value"))
        return None if bound is None else Condition(field.compares(SIGNS[operator], bound))
    if not (choices := _choices(problems, path, field, operator, given.get("value"))):
        return None
    test = field.is_in(choices)
    return Condition(_opposite(test)) if operator == "ne" else Condition(test, field.indexed)


def _contains(problems: Problems, path: str, field: Field, value: object) -> Condition | None:
    if not isinstance(field, Attribute):
        problems.add(f"{path}.op", '"contains" looks in an array, which only an attribute can be.')
    elif isinstance(value, dict | list):
        problems.add(f"{path}.value", '"contains" takes one item: text, a number, true or false.')
    elif (item := problems.read(f"{path}.value", field.clean, value)) is not None:
        return Condition(field.contains(item))
    return None


def _operator(value: object) -> str:
    if value not in OPERATORS:
        problem = "Name an operator" if value is None else f'Unknown operator "{shown(value)}"'
        raise ValueError(f"{problem}; use {', '.join(OPERATORS)}.")
    return str(value)


def _choices(
    problems: Problems, path: str, field: Field, operator: str, value: object
) -> list[values.Value]:
    if operator != "in":
        items = {path: value}
    elif isinstance(value, list) and 1 <= len(value) <= MOST_VALUES:
        items = {f"{path}.{index}": item for index, item in enumerate(value)}
    else:
        problems.add(path, f'"in" takes a list of 1 to {MOST_VALUES:,} values.')
        return []
    read = (problems.read(at, field.clean, item) for at, item in items.items())
    return [choice for choice in read if choice is not None]


def _opposite(test: Sql) -> Sql:
    return negated(definite(test))
