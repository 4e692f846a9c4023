"""Walking the JSON of a valid audience, with the audiences inside it."""

from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]


def parts_of(audience: Json) -> Iterator[Json]:
    """The audience itself, then each one that it holds, at any depth."""
    yield audience
    for option in audience.get("any", ()):
        yield from parts_of(option)
    if "exclude" in audience:
        yield from parts_of(audience["exclude"])


def rewritten(audience: Json, rewrite: Callable[[Json], Json]) -> Json:
    """A copy in which each part has the keys that `rewrite` gives for it."""
    copy = audience | rewrite(audience)
    if "any" in audience:
        copy["any"] = [rewritten(option, rewrite) for option in audience["any"]]
    if "exclude" in audience:
        copy["exclude"] = rewritten(audience["exclude"], rewrite)
    return copy


def lists_named(audience: Json) -> set[str]:
    return {part["list"].strip() for part in parts_of(audience) if "list" in part}
