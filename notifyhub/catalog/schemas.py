"""A type's JSON Schema, applied to the data that producers send."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import jsonschema_rs

MAX_ERRORS = 20
LARGE_DATA = 4_000  # characters


class DataSchema:
    def __init__(self, schema: Mapping[str, Any]) -> None:
        """Raises jsonschema_rs.ValidationError for a schema that cannot be used."""
        self._validator = jsonschema_rs.validator_for(
            dict(schema),
            offline=True,
            mask="the value",
            validate_formats=True,
            pattern_options=jsonschema_rs.RegexOptions(),  # linear time, so no look-around
        )

    def errors(self, data: Any) -> dict[str, str]:
        found: dict[str, str] = {}
        for error in islice(self._failures(data), MAX_ERRORS):
            at, details = error.instance_path, error.kind.as_dict()
            if error.kind.name == "required":
                found[_field([*at, details["property"]])] = "is required"
            elif "unexpected" in details and error.kind.name.endswith("Properties"):
                for key in details["unexpected"][:MAX_ERRORS]:
                    found[_field([*at, key])] = "is not allowed"
            elif error.kind.name == "propertyNames":
                found[_field(at)] = "has a key that is not allowed"
            else:
                found.setdefault(_field(at), error.message.removeprefix("the value ")[:300])
        # JSON Schema counts a null as present, but it would leave a blank in the message.
        if (present := _without_nulls(data)) != data:
            for error in self._failures(present):
                if error.kind.name == "required" and len(found) < MAX_ERRORS:
                    name = _field([*error.instance_path, error.kind.as_dict()["property"]])
                    found[name] = "is required"
        return found

    def _failures(self, data: Any) -> Iterable[jsonschema_rs.ValidationError]:
        """The errors, or only the first for large data, since the library builds them all
        eagerly.
        """
        try:
            self._validator.validate(data)
        except jsonschema_rs.ValidationError as first:
            return [first] if len(repr(data)) > LARGE_DATA else self._validator.iter_errors(data)
        return []


def _field(path: Sequence[object]) -> str:
    return ".".join(["data", *(str(part)[:100] for part in path)])


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
