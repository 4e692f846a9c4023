"""Walking the JSON of a valid audience, with the audiences inside it."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def parts_of(audience: Json) -> Iterator[Json]:
    """The audience itself, then each one that it holds, at any depth."""
    yield audience
    for alternative in audience.get("any", ()):
        yield from parts_of(alternative)
    if "exclude" in audience:
        yield from parts_of(audience["exclude"])


def lists_named(audience: Json) -> set[str]:
    return {part["list"].strip() for part in parts_of(audience) if "list" in part}
