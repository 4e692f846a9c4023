"""What a condition can be about, and how each is compared in SQL.

`{user}` stands for the table of recipients. A test may be NULL where the value is missing.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from notifyhub.campaigns.audience import values
from notifyhub.campaigns.audience.problems import shown
from notifyhub.campaigns.audience.values import Value
from notifyhub.campaigns.where_clauses import Sql, any_of, joined, sql

DEEPEST_ATTRIBUTE = 20

# CASE, unlike AND, promises that the cast only sees what passed the test.
AS_NUMBER = """
    CASE WHEN jsonb_typeof(<<json>>) = 'number' THEN (<<json>>)::numeric
    WHEN length(<<text>>) <= <<longest>> AND <<text>> ~ <<number>> THEN (<<text>>)::numeric END
"""
HAS_ITEM = """
    CASE WHEN jsonb_typeof(<<json>>) = 'array'
    THEN EXISTS (SELECT FROM jsonb_array_elements(<<json>>) AS item WHERE <<test>>) END
"""


class Field(ABC):
    indexed = False

    @abstractmethod
    def clean(self, value: object) -> Value: ...

    @abstractmethod
    def clean_bound(self, value: object) -> Value:
        """Cleans the value of `gt`, `gte`, `lt` and `lte`."""

    @abstractmethod
    def exists(self) -> Sql: ...

    @abstractmethod
    def is_in(self, wanted: Sequence[Value]) -> Sql: ...

    @abstractmethod
    def compares(self, sign: Sql, bound: Value) -> Sql: ...


@dataclass(frozen=True)
class Column(Field):
    """A column that always has a value."""

    name: str
    cleaner: Callable[[object], Value]

    @property
    def column(self) -> Sql:
        return Sql(f"{{user}}.{self.name}")

    def clean(self, value: object) -> Value:
        return self.cleaner(value)

    def clean_bound(self, value: object) -> Value:
        if isinstance(bound := self.clean(value), bool):
            raise ValueError('True and false have no order; use "eq".')
        return bound

    def exists(self) -> Sql:
        return Sql("true")

    def is_in(self, wanted: Sequence[Value]) -> Sql:
        return sql("<<column>> = ANY(<<wanted>>)", column=self.column, wanted=list(wanted))

    def compares(self, sign: Sql, bound: Value) -> Sql:
        return sql("<<column>> <<sign>> <<bound>>", column=self.column, sign=sign, bound=bound)


@dataclass(frozen=True)
class TextColumn(Column):
    """Empty text is a missing value. Both sides of a comparison go through `fold`."""

    fold: str = "<<text>>"
    indexed: bool = False

    def clean_bound(self, value: object) -> Value:
        return values.text(value)

    def exists(self) -> Sql:
        return sql("<<column>> <> ''", column=self.column)

    def is_in(self, wanted: Sequence[Value]) -> Sql:
        folded = joined(", ", (sql(self.fold, text=value) for value in wanted))
        stored = sql(self.fold, text=self.column)
        return sql("<<stored>> IN (<<folded>>)", stored=stored, folded=folded)

    def compares(self, sign: Sql, bound: Value) -> Sql:
        stored = sql(self.fold, text=self.column)
        return _compare_text(stored, sign, sql(self.fold, text=bound))


@dataclass(frozen=True)
class Attribute(Field):
    """The type of the condition's value decides how the stored one is read."""

    name: str

    def clean(self, value: object) -> Value:
        return values.scalar(value)

    def clean_bound(self, value: object) -> Value:
        return values.ordered(value)

    def exists(self) -> Sql:
        return sql("<<text>> <> ''", text=self._text())

    def is_in(self, wanted: Sequence[Value]) -> Sql:
        texts = [value for value in wanted if isinstance(value, str)]
        numbers = [value for value in wanted if isinstance(value, Decimal)]
        booleans = [str(value).lower() for value in wanted if isinstance(value, bool)]
        readings = [
            (self._text_of("'string', 'number', 'boolean'"), texts),
            (self._number(), numbers),
            (sql("lower(btrim(<<text>>))", text=self._text()), booleans),
        ]
        return any_of(
            sql("<<stored>> = ANY(<<group>>)", stored=stored, group=group)
            for stored, group in readings
            if group
        )

    def compares(self, sign: Sql, bound: Value) -> Sql:
        if isinstance(bound, str):
            return _compare_text(self._text_of("'string'"), sign, bound)
        return sql("<<number>> <<sign>> <<bound>>", number=self._number(), sign=sign, bound=bound)

    def contains(self, wanted: Value) -> Sql:
        return sql(HAS_ITEM, json=self._json(), test=_Item(self.name).is_in([wanted]))

    def _json(self) -> Sql:
        return self._lookup(whole="->", nested="#>")

    def _text(self) -> Sql:
        return self._lookup(whole="->>", nested="#>>")

    def _lookup(self, whole: str, nested: str) -> Sql:
        """A spreadsheet's column `address.city` is one key, where JSON would nest two."""
        by_key = Sql(f"({{user}}.attributes {whole} %s::text)", (self.name,))
        if "." not in self.name:
            return by_key
        by_path = Sql(f"{{user}}.attributes {nested} %s::text[]", (self.name.split("."),))
        return sql("COALESCE(<<by_path>>, <<by_key>>)", by_path=by_path, by_key=by_key)

    def _text_of(self, json_types: str) -> Sql:
        template = "CASE WHEN jsonb_typeof(<<json>>) IN (<<types>>) THEN <<text>> END"
        return sql(template, json=self._json(), types=Sql(json_types), text=self._text())

    def _number(self) -> Sql:
        return sql(
            AS_NUMBER,
            json=self._json(),
            text=self._text(),
            longest=values.LONGEST_NUMBER,
            number=values.NUMBER,
        )


class _Item(Attribute):
    """An item of an array, which is read as a whole attribute is."""

    def _json(self) -> Sql:
        return Sql("item")

    def _text(self) -> Sql:
        return Sql("(item #>> ARRAY[]::text[])")


def _compare_text(stored: Sql, sign: Sql, bound: object) -> Sql:
    """By code point, so that the answer does not depend on the database's locale."""
    template = """NULLIF(<<stored>>, '') COLLATE "C" <<sign>> <<bound>>"""
    return sql(template, stored=stored, sign=sign, bound=bound)


COLUMNS = {
    "user_id": TextColumn("external_id", values.user_id, indexed=True),
    "name": TextColumn("name", values.text),
    "email": TextColumn("email", values.text, fold="lower(<<text>>)", indexed=True),
    "email_verified": Column("email_verified", values.boolean),
    "phone": TextColumn("phone", values.phone, indexed=True),
    "locale": TextColumn("locale", values.locale, fold="replace(lower(<<text>>), '_', '-')"),
    "timezone": TextColumn("timezone", values.text),
    "created_at": Column("created_at", values.time),
}


def field_named(name: object) -> Field:
    if isinstance(name, str) and name in COLUMNS:
        return COLUMNS[name]
    if isinstance(name, str) and name.startswith("attributes."):
        attribute = values.text(name).removeprefix("attributes.")
        keys = attribute.split(".")
        if len(keys) > DEEPEST_ATTRIBUTE or not any(keys):
            raise ValueError(f"Name an attribute, at most {DEEPEST_ATTRIBUTE} levels deep.")
        return Attribute(attribute)
    problem = "Name a field" if name is None else f'Unknown field "{shown(name)}"'
    raise ValueError(f"{problem}; use {', '.join(COLUMNS)} or attributes.NAME.")
