"""What an edit changed, from what to what, in words for the audit log."""

import difflib
import textwrap
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from django.db.models import Model
from django.utils.text import capfirst

LONGEST_VALUE = 300  # characters
LONGEST_LIST = 8  # for a longer list, only additions and removals are named
NOTHING: tuple[object, ...] = (None, "", [], {})


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    """Such as "Active from yes to no; Groups from Ops to Ops, Support"."""
    return "; ".join(_differences(before, after)) or "nothing changed"


def stored_fields(row: Model) -> dict[str, Any]:
    """By label, what a form could change in this row, as the database has it now."""
    stored, opts = type(row)._default_manager.get(pk=row.pk), row._meta
    values = {field: getattr(stored, field.name) for field in opts.fields if field.editable}
    lists = {
        field: sorted(map(str, getattr(stored, field.name).all())) for field in opts.many_to_many
    }
    return {
        # A form drops microseconds, which is no edit.
        str(capfirst(field.verbose_name)): _to_seconds(value)
        for field, value in (*values.items(), *lists.items())
        if field.name != "password"
    }


def _to_seconds(value: object) -> object:
    return value.replace(microsecond=0) if isinstance(value, datetime) else value


def _differences(before: Any, after: Any, name: str = "") -> Iterator[str]:
    if before == after or (before in NOTHING and after in NOTHING):
        return
    if all(isinstance(value, Mapping | None) for value in (before, after)):
        before, after = before or {}, after or {}
        for key in {**before, **after}:
            yield from _differences(
                before.get(key), after.get(key), f"{name}.{key}" if name else key
            )
    elif _both(list, before, after) and max(len(before), len(after)) > LONGEST_LIST:
        for verb, these, others in (("lost", before, after), ("gained", after, before)):
            if items := [item for item in these if item not in others]:
                yield f"{name} {verb} {_in_words(items)}"
    elif _both(str, before, after) and "\n" in before + after:
        old, new = before.splitlines(), after.splitlines()
        for change, start, end, first, last in difflib.SequenceMatcher(
            None, old, new
        ).get_opcodes():
            if change != "equal":
                was, now = (
                    " ".join(map(str.strip, part)) for part in (old[start:end], new[first:last])
                )
                yield f"{name} at line {first + 1} from {_in_words(was)} to {_in_words(now)}"
    else:
        yield f"{name} from {_in_words(before)} to {_in_words(after)}"


def _both(kind: type, *values: object) -> bool:
    return all(isinstance(value, kind) for value in values)


def _in_words(value: Any) -> str:
    if value in NOTHING:
        return "nothing"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    if isinstance(value, Mapping):
        return f"({', '.join(f'{key}: {_in_words(part)}' for key, part in sorted(value.items()))})"
    # Cut between words, since erasure would not recognise half of an address.
    return textwrap.shorten(str(value), LONGEST_VALUE, placeholder="…", break_on_hyphens=False)
