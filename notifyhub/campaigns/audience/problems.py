"""Collecting what is wrong with an audience, by dotted path."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any, TypeVar

T = TypeVar("T")

MOST_ERRORS = 20


class InvalidAudience(ValueError):
    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(f"{path}: {error}" for path, error in errors.items()))
        self.errors = errors


class Problems:
    def __init__(self) -> None:
        self.errors: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def add(self, path: str, message: str) -> None:
        self.errors.setdefault(path, message)
        if len(self.errors) >= MOST_ERRORS:
            raise InvalidAudience(self.errors)

    def count(self, path: str, things: str, amount: int, most: int) -> None:
        """Add to a total for the whole audience. Past its limit, nothing more is read."""
        self._counts[things] += amount
        if self._counts[things] > most:
            self.add(path, f"An audience has at most {most} {things} in all.")
            raise InvalidAudience(self.errors)

    def read(self, path: str, clean: Callable[[Any], T], value: object) -> T | None:
        """The cleaned value, or None after noting the ValueError that `clean` raised."""
        try:
            return clean(value)
        except ValueError as error:
            message = str(error)
        self.add(path, message)
        return None

    def fields(self, path: str, value: object, keys: Collection[str]) -> dict[str, Any] | None:
        """The value if it is an object. Notes each key that it should not have."""
        if not isinstance(value, dict):
            self.add(path, f"Give an object; its keys are {', '.join(keys)}.")
            return None
        for key in value:
            if key not in keys:
                self.add(f"{path}.{shown(key)}", f"Unknown key; use {', '.join(keys)}.")
        return value


def shown(value: object) -> str:
    """Enough of a value to recognise it by, and fit to print."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    return "".join(char if char.isprintable() else "?" for char in str(value)[:60])
