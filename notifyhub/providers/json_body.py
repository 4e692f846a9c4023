"""JSON for the body of a request."""

import json

from pydantic_core import PydanticSerializationError, to_json


def json_body(value: object) -> bytes:
    """Compact, and in UTF-8: with \\uXXXX escapes, Chinese would take twice the room."""
    try:
        return to_json(value, fallback=str)
    except PydanticSerializationError:
        # Half a surrogate pair becomes a question mark, or it would spoil the whole request.
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
        return text.encode(errors="replace")
