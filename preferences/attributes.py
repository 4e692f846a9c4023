"""Changing some of a user's attributes, as JSON Merge Patch (RFC 7386) defines it."""

from typing import Any


def merged(stored: object, patch: dict[str, Any]) -> dict[str, Any]:
    """Objects merge at every level, null removes a key, and any other value replaces it."""
    result = dict(stored) if isinstance(stored, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value) if isinstance(value, dict) else value
    return result
