"""Whether two CSS properties set the same thing, as `margin` and `margin-top` do."""

import re
from functools import lru_cache

_SIDES = ("top", "right", "bottom", "left")
# Each is named here as the part of its shorthand that it is.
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
    # Which side these mean depends on the direction of writing, so they stand for all.
    (r"-(inline|block)(-start|-end)?(?!-size)|(?<=margin|adding)-(start|end|before|after)", ""),
]
_LOGICAL_SIZE = re.compile(r"(inline|block)-size$")


@lru_cache(maxsize=16384)
def overlap(first: str, second: str) -> bool:
    """When in doubt they do, which costs only some inlining."""
    if first.startswith("--") or second.startswith("--"):
        return first == second
    if "all" in (first, second):
        return True
    return any(_meet(one, other) for one in _paths(first) for other in _paths(second))


def _paths(name: str) -> list[list[str]]:
    for pattern, replacement in _REWRITES:
        name = re.sub(pattern, replacement, name)
    if _LOGICAL_SIZE.search(name):
        return [_LOGICAL_SIZE.sub(size, name).split("-") for size in ("width", "height")]
    words = _RENAMED.get(name, name).split("-")
    if words[0] == "border" and words[1:] in (["width"], ["style"], ["color"]):
        return [["border", side, words[1]] for side in _SIDES]
    return [words]


def _meet(one: list[str], other: list[str]) -> bool:
    return all(a == b for a, b in zip(one, other, strict=False))
