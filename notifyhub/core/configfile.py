"""YAML files that people write, with errors that name the file, the line and the key.

Scalars follow YAML 1.2's JSON schema, not PyYAML's 1.1: `22:00`, `no`, `+12025550100`, `007` and
`2027-03-01` stay text. Messages never quote a value, since a providers file holds secrets.
"""

import copy
import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

MAX_BYTES = 4 * 1024 * 1024
MAX_VALUES = 200_000  # counted with aliases expanded
MAX_EXPANDED_TEXT = 4 * MAX_BYTES
MAX_DEPTH = 50

Place = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,30})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,30})\.[0-9]+([eE][-+]?[0-9]{1,2})?")
_CUT_BY_COMMENT = re.compile(r" +#(\{[{%]|[0-9])")  # subject: Order #{{ data.id }}
_NEEDS_QUOTES = "put the text in quotes"
_REWORDED = {
    "missing": "is required",
    "string_type": "should be text",
    "dict_type": "should be a set of `key: value` lines",
    "model_type": "should be a set of `key: value` lines",
    "list_type": "should be a list, such as [a, b]",
    "tuple_type": "should be a list, such as [a, b]",
    "frozen_set_type": "should be a list, such as [a, b]",
}


class ConfigError(Exception):
    """One or more mistakes, a line each."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems

    @classmethod
    def of(cls, errors: Iterable["ConfigError"]) -> "ConfigError":
        return cls(*(problem for error in errors for problem in error.problems))


@dataclass
class Document:
    name: str = ""
    data: Any = None  # None for an empty file
    lines: dict[Place, int] = field(default_factory=dict)
    spellings: dict[Place, str] = field(default_factory=dict)  # of numbers and booleans

    def error(self, at: Sequence[str | int], message: str) -> ConfigError:
        """An error to raise, placed at the nearest key of `at` that the file has."""
        known = tuple(at)
        while known and known not in self.lines:
            known = known[:-1]
        source = f"{self.name}, line {self.lines[known]}" if known else self.name
        return ConfigError(": ".join(part for part in (source, _dotted(at), message) if part))

    def inside(self, outer: dict[str, Any], at: Place) -> "Document":
        """This document as the part of `outer` at `at`, keeping its own line numbers."""
        _assign(outer, at, self.data)
        lines = {(*at, *place): line for place, line in self.lines.items()}
        spellings = {(*at, *place): text for place, text in self.spellings.items()}
        return Document(self.name, outer, lines, spellings)

    def validate(self, model: type[Model], value: object, at: Sequence[str | int] = ()) -> Model:
        """Check `value`, found at `at` in the file, and raise all of its mistakes at once."""
        try:
            return model.model_validate(value)
        except ValidationError as error:
            mistakes = error.errors()
        # `key_id: 1234567890` where text is wanted means that text.
        unquoted = [
            m["loc"]
            for m in mistakes
            if m["type"] == "string_type"
            and isinstance(m["input"], int | float)
            and (*at, *m["loc"]) in self.spellings
        ]
        if unquoted:
            value = copy.deepcopy(value)
            for place in unquoted:
                _assign(value, place, self.spellings[(*at, *place)])
            return self.validate(model, value, at)
        raise ConfigError.of(
            self.error((*at, *(p for p in m["loc"] if p != "[key]")), _explain(model, m))
            for m in mistakes
        )


def load_yaml(path: Path | str) -> Document:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read: {error.strerror}") from None
    return parse_yaml(content, name=str(path))


def parse_yaml(content: str | bytes, name: str = "") -> Document:
    """Bytes may be UTF-8, or UTF-16 with a byte order mark."""
    document = Document(name)
    if len(content) > MAX_BYTES:
        raise document.error((), f"is larger than the limit of {MAX_BYTES // 2**20} MB")
    try:
        loader = _Composer(content)
        root = loader.get_single_node()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(name, error) from None
    except (OverflowError, ValueError):  # PyYAML does not check what a \U escape stands for
        cause = "has a \\U escape that is no character; use single quotes"
        raise document.error((), f"line {loader.get_mark().line + 1} {cause}") from None
    except yaml.reader.ReaderError as error:
        cause = "has a control character" if error.encoding == "unicode" else "is not UTF-8"
        raise document.error(
            (), f"{cause} at position {error.position}; save it as plain UTF-8 text"
        ) from None
    builder = _Builder(document)
    document.data = builder.build(root, ()) if root else None
    if builder.errors:
        raise ConfigError.of(builder.errors)
    return document


def suggest(word: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    names = sorted(known)
    if near := difflib.get_close_matches(str(word).lower(), names, n=1):
        return f"; did you mean {near[0]}?"
    return f"; expected one of {', '.join(names)}" if 0 < len(names) <= 20 else ""


class _Composer(yaml.BaseLoader):
    """Stops at the limits while reading, before a deep or long file has cost much."""

    depth = values = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self.depth += 1
        self.values += 1
        if self.depth > MAX_DEPTH or self.values > 2 * MAX_VALUES:
            problem = f"past the limit of {MAX_DEPTH} levels or {MAX_VALUES:,} values"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class _Builder:
    """Turns nodes into plain data and notes the line of each key."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.errors: list[ConfigError] = []
        self.text = 0
        self.sizes: dict[yaml.Node, int] = {}

    def size(self, node: yaml.Node) -> int:
        """The number of values in a node with aliases expanded, counted without expanding them."""
        if isinstance(node, yaml.ScalarNode):
            return 1
        if node not in self.sizes:
            self.sizes[node] = MAX_VALUES  # so that a node that contains itself is over the limit
            is_mapping = isinstance(node, yaml.MappingNode)
            inner = [value for _, value in node.value] if is_mapping else node.value
            self.sizes[node] = 1 + min(sum(map(self.size, inner)), MAX_VALUES)
        return self.sizes[node]

    def build(self, node: yaml.Node, at: Place, merges: int = 0) -> Any:
        too_deep = len(at) + merges > MAX_DEPTH
        if too_deep or self.size(node) > MAX_VALUES or self.text > MAX_EXPANDED_TEXT:
            raise self.document.error(
                at[:3],
                f"with aliases expanded, the file is past the limit of {MAX_DEPTH} levels, "
                f"{MAX_VALUES:,} values or {MAX_EXPANDED_TEXT // 2**20} MB",
            )
        if node.tag not in {f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map")}:
            self.refuse(at, f"tags are not supported; if it starts with !, {_NEEDS_QUOTES}")
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, at, merges)
        if isinstance(node, yaml.ScalarNode):
            return self.scalar(node, at)
        for index, item in enumerate(node.value):
            self.document.lines[(*at, index)] = item.start_mark.line + 1
        return [self.build(item, (*at, index), merges) for index, item in enumerate(node.value)]

    def mapping(self, node: yaml.MappingNode, at: Place, merges: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in sorted(node.value, key=lambda pair: pair[0].value != "<<"):
            if not isinstance(key, yaml.ScalarNode):
                self.refuse(at, f"starts with {{{{, which YAML reads as a key; {_NEEDS_QUOTES}")
            elif key.value == "<<":
                merged |= self.merge(value, at, merges + 1)
            else:
                place = (*at, key.value)
                first = self.document.lines.get(place)
                self.document.lines[place] = key.start_mark.line + 1
                if key.value in own:
                    self.refuse(place, f"is given twice, first on line {first}")
                own[self.text_of(key, at)] = self.build(value, place, merges)
        return merged | own

    def merge(self, node: yaml.Node, at: Place, merges: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for source in reversed(node.value) if isinstance(node, yaml.SequenceNode) else [node]:
            if isinstance(source, yaml.MappingNode):
                merged |= self.build(source, at, merges)
            else:
                self.refuse(at, "<< takes an alias of a set of keys")
        return merged

    def scalar(self, node: yaml.ScalarNode, at: Place) -> object:
        text = self.text_of(node, at)
        if node.style:
            return text
        if _WORDS.get(text.lower(), text) is None:
            return None
        if text.lower() in _WORDS or _WHOLE.fullmatch(text) or _DECIMAL.fullmatch(text):
            self.document.spellings[at] = text
            if text.lower() in _WORDS:
                return _WORDS[text.lower()]
            return float(text) if "." in text else int(text)
        if _CUT_BY_COMMENT.match(node.end_mark.buffer or "", node.end_mark.pointer):
            self.refuse(at, f"YAML would drop everything from # on; {_NEEDS_QUOTES}")
        return text

    def text_of(self, node: yaml.ScalarNode, at: Place) -> str:
        text: str = node.value
        self.text += len(text)
        try:  # JSON writes an emoji as two \u escapes
            text = text.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            text = "\x00"
        if "\x00" in text:
            self.refuse(at, "has a NUL or half of a surrogate pair, which cannot be stored")
        return text

    def refuse(self, at: Place, message: str) -> None:
        self.errors.append(self.document.error(at, message))


def _syntax_error(name: str, error: yaml.MarkedYAMLError) -> ConfigError:
    mark = error.problem_mark
    assert mark
    problem = error.problem or ""
    line = ((mark.buffer or "")[mark.pointer - mark.column :].splitlines() or [""])[0]
    if "'\\t'" in problem:
        problem = "has a tab; YAML takes spaces only"
    elif "\u00a0" in "".join(
        (mark.buffer or "").splitlines()[max(mark.line - 1, 0) : mark.line + 1]
    ):
        problem = "is not valid YAML; this line or the one above has a no-break space"
    elif line.startswith("```"):
        problem = "is a Markdown fence; remove it"
    elif "another document" in problem:
        problem = "starts a second document; remove the --- line"
    elif "end of stream" in problem or "<stream end>" in problem:
        mark = error.context_mark or mark
        problem = "a quote or bracket opened here is never closed"
    elif "limit" not in problem:
        # PyYAML quotes what it found, which may be part of a password.
        problem = re.sub(r"(,? but (found|got) .*| ['\"].*['\"])", "", problem)
        problem = f"is not valid YAML ({problem}); check the indentation"
        if re.search(r"[{*&!@`%]|: .*: ", line):
            problem += f", and if a value holds {{ or `: ` or starts with a symbol, {_NEEDS_QUOTES}"
    return ConfigError(f"{name}{', ' if name else ''}line {mark.line + 1}: {problem}")


def _dotted(at: Sequence[str | int]) -> str:
    # A slip such as `{password:hunter2}` makes the secret part of a key.
    parts = (
        f"[{part}]" if isinstance(part, int) else "." + re.sub(r"(?s)[:=].+", "...", part)[:100]
        for part in at
    )
    return "".join(parts).removeprefix(".")


def _assign(value: Any, place: Place, item: object) -> None:
    for part in place[:-1]:
        value = value[part]
    value[place[-1]] = item


def _explain(model: type[BaseModel], mistake: ErrorDetails) -> str:
    if mistake["type"] == "extra_forbidden":
        *parent, key = mistake["loc"]
        return "is not a known key" + suggest(key, _keys_at(model, parent))
    message = mistake["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return _REWORDED.get(mistake["type"], message)


def _keys_at(annotation: Any, at: Sequence[str | int]) -> set[str]:
    """The keys that a model allows at a place inside it."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {f.alias or name: f.annotation for name, f in annotation.model_fields.items()}
        return _keys_at(fields.get(str(at[0])), at[1:]) if at else set(fields)
    inside = at[1:] if origin in (dict, list, tuple) else at
    return {key for argument in arguments for key in _keys_at(argument, inside)}
