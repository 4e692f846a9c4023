"""NotifyHub's email as Django templates, with its styles inlined beforehand."""

import json
import os
from functools import cache
from pathlib import Path

from django.template import Engine, Template

SENDER = "hello@example.com"


def sources() -> list[str]:
    """The subject, the text and the HTML."""
    return list(json.loads(Path(os.environ["LETTER"]).read_text()))


@cache
def compiled() -> list[Template]:
    return [Engine().from_string(source) for source in sources()]
