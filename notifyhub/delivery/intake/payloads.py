"""Limits on the free-form JSON that producers give us: `data` and `attributes`."""

import json
import math
from typing import Any

LARGEST = 64 * 1024
DEEPEST = 20


def check_json(value: object, largest: int = LARGEST) -> None:
    """Raises ValueError for what is too large, or what PostgreSQL cannot store."""
    if not isinstance(value, dict):
        raise ValueError("Expected a JSON object.")
    too_large = ValueError(f"The limit is {largest // 1024:,} KB ({largest:,} bytes) of JSON.")
    level: list[Any] = [value]
    for _ in range(DEEPEST + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if sum(map(len, containers)) > largest:
            raise too_large
        for item in level:
            _check_scalar(item)
        level = [part for item in containers for part in item]
        level += [part for item in containers if isinstance(item, dict) for part in item.values()]
        if not containers:
            break
    else:
        raise ValueError(f"The limit is {DEEPEST} levels of nesting.")
    try:
        size = len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())
    except UnicodeEncodeError:
        raise ValueError("Text may not hold half of a surrogate pair.") from None
    if size > largest:
        raise too_large


def _check_scalar(item: object) -> None:
    if isinstance(item, str) and "\0" in item:
        raise ValueError("Text may not hold the NUL character.")
    if isinstance(item, float) and not math.isfinite(item):
        raise ValueError("A number is too large, or is not a number.")
