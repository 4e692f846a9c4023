"""Printing for terminals and pipes alike. Whatever the data holds, it is printed as text."""

import io
import re
import sys
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import IO, Any, cast

from django.core.management.base import BaseCommand
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

# What could move the cursor, forge a line, reorder one, or fail to encode.
UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
NARROWEST_WRAP = 20


def plain(text: object, style: str = "") -> Text:
    """Control characters are spelled out, as in `\\x1b`, and rich's markup is not read."""
    return Text(UNSAFE.sub(lambda found: ascii(found[0])[1:-1], str(text)), style)


def padded(text: Text, width: int) -> Text:
    return Text.assemble(text, " " * (width - cell_len(text.plain)))


def moment(at: datetime) -> str:
    return f"{at:%Y-%m-%dT%H:%M:%SZ}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class Output:
    def __init__(self, command: BaseCommand, options: Mapping[str, Any]) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        self.console = Console(
            file=cast(IO[str], command.stdout),
            force_terminal=options["force_color"] or None,
            color_system=None if options["no_color"] else "auto",
        )

    def line(self, text: Text | None = None, *, lead: Text | None = None) -> None:
        """On a terminal `text` wraps beside `lead`. In a pipe it stays one line, for grep."""
        text, lead = text or Text(), lead or Text()
        indent = cell_len(lead.plain)
        room = self.console.width - indent
        wraps = self.console.is_terminal and indent and room >= NARROWEST_WRAP
        for part in text.wrap(self.console, room) if wraps else [text]:
            whole = Text.assemble(lead, part)
            whole.rstrip()
            self.console.print(whole, soft_wrap=True)
            lead = Text(" " * indent)

    def table(self, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """One line a row and nothing cut, so that ids can be copied. An empty cell is `-`."""
        cells = [[plain(header, "bold") for header in headers]]
        cells += [[plain(value or "-") for value in row] for row in rows]
        widths = [max(cell_len(c.plain) for c in column) for column in zip(*cells, strict=True)]
        for row in cells:
            self.line(Text("  ").join(map(padded, row, widths)))
