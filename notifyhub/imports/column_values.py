"""The values that each column holds, gathered in bounded memory."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from notifyhub.core.spreadsheets import unguard
from notifyhub.imports.consent_headers import HeaderKind, header_kind
from notifyhub.imports.consent_values import GONE, Answer, answer_in, mentions_leaving
from notifyhub.imports.errors import BadFile
from notifyhub.imports.field_aliases import field_named
from notifyhub.imports.normalise import fold, items_in
from notifyhub.imports.report import is_report

MOST_COLUMNS = 200
MOST_VALUES = 50
LONGEST_VALUE = 200
_TELLING = (HeaderKind.AGREEMENT, HeaderKind.STATUS, HeaderKind.VAGUE)
_REFUSING = {Answer.NO, *GONE}
# Columns of tags or notes have too many values to keep, but are still searched for "unsubscribed".
_REMARKS = re.compile(r"tag|label|etiquet|group|list|segment|categor|not[aei]|comment|status")


@dataclass(slots=True)
class ColumnSample:
    """One column's header, with a sample of its values."""

    header: str
    values: list[str] = field(default_factory=list)  # the first distinct ones; "" is one of them
    counts: list[int] = field(default_factory=list)  # of each value
    has_more: bool = False
    mentions: list[str] = field(default_factory=list)  # items that mention opting out

    @property
    def filled(self) -> list[str]:
        return [value for value in self.values if value]

    def add(self, cells: Sequence[str]) -> None:
        is_telling = header_kind(self.header) in _TELLING and not field_named(self.header)
        if self.has_more and not (is_telling or _REMARKS.search(fold(self.header))):
            return
        counts = dict(zip(self.values, self.counts, strict=True))
        mentions = dict.fromkeys(self.mentions)
        for text, count in Counter(cells).items():
            value = text[:LONGEST_VALUE]
            # Keep extra room for refusals, so that many distinct opt-in dates cannot hide a "no".
            room = MOST_VALUES * (2 if is_telling and answer_in(value) in _REFUSING else 1)
            if value in counts or len(counts) < room:
                counts[value] = counts.get(value, 0) + count
            else:
                self.has_more = True
            if "@" not in text and len(mentions) < MOST_VALUES:
                found = filter(mentions_leaving, items_in(text))
                mentions |= dict.fromkeys(item[:LONGEST_VALUE] for item in found)
        self.values, self.counts = list(counts), list(counts.values())
        self.mentions = list(mentions)[:MOST_VALUES]


def start_samples(header: Sequence[str]) -> list[ColumnSample]:
    if len(header) > MOST_COLUMNS:
        raise BadFile(f"The file has more than {MOST_COLUMNS} columns. Remove those not needed.")
    for text in header:
        if len(text) > 255 or "\0" in text:
            raise BadFile(
                f"The header {text[:40]!r} is not text of up to 255 characters. Rename it."
            )
    return [ColumnSample(text) for text in (map(unguard, header) if is_report(header) else header)]


def add_rows(samples: Sequence[ColumnSample], rows: Sequence[list[str]]) -> None:
    """A row with too many cells is left out, since its values are in the wrong columns."""
    fitting = [cells for cells in rows if len(cells) <= len(samples)]
    padded = [cells + [""] * (len(samples) - len(cells)) for cells in fitting]
    for seen, cells in zip(samples, zip(*padded, strict=True), strict=False):
        seen.add(cells)
