from typing import Any


def traced(respond: Any) -> Any:
    return respond
