"""Whether two CSS properties set the same thing, as `margin` and `margin-top` do."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

_SIDES = ("top", "right", "bottom", "left")
# Aliases that spell each property as a part of its shorthand.
_RENAMED = {
    **{side: f"inset-{side}" for side in _SIDES},
    "line-height": "font-line-height",
    "row-gap": "gap-row",
    "column-gap": "gap-column",
    "columns": "column",
    "text-wrap": "white-space",
    "text-wrap-mode": "white-space",
    "word-wrap": "wrap",
    "overflow-wrap": "wrap",
    "flex-flow": "flex",
    "grid-area": "grid",
    "border-collapse": "collapse",
    "border-spacing": "spacing",
}
_REWRITES = [
    (r"^-[a-z]+-|^page-(?=break)|^grid-(?=.*gap)", ""),
    (r"^(align|justify)-", "place-"),
    (r"^border-.*radius$", "radius"),
    # Logical sides depend on the writing direction, so they count as every side.
    (r"-(inline|block)(-start|-end)?(?!-size)|(?<=margin|adding)-(start|end|before|after)", ""),
]
_LOGICAL_SIZE = re.compile(r"(inline|block)-size$")

Path = tuple[str, ...]  # the words of a name. A shorthand's path begins those of its parts


class Properties:
    """A set of property names. Doubtful pairs count as overlapping, which only means less
    inlining.
    """

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._at: dict[Path, set[str]] = defaultdict(set)
        self._under: dict[Path, set[str]] = defaultdict(set)
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        for path in _paths(name):
            self._at[path].add(name)
            for length in range(len(path)):
                self._under[path[:length]].add(name)

    def overlapping(self, name: str) -> Iterator[str]:
        for path in _paths(name):
            yield from self._under.get(path, ())
            for length in range(len(path) + 1):
                yield from self._at.get(path[:length], ())

    def overlap(self, name: str) -> bool:
        return any(self.overlapping(name))


@lru_cache(maxsize=1024)
def _paths(name: str) -> list[Path]:
    if name == "all":
        return [()]
    if name.startswith("--"):
        return [(name,)]
    for pattern, replacement in _REWRITES:
        name = re.sub(pattern, replacement, name)
    if _LOGICAL_SIZE.search(name):
        return [tuple(_LOGICAL_SIZE.sub(size, name).split("-")) for size in ("width", "height")]
    path = tuple(_RENAMED.get(name, name).split("-", 4))
    if path[0] == "border" and path[1:] in (("width",), ("style",), ("color",)):
        return [("border", side, path[1]) for side in _SIDES]
    return [path]
