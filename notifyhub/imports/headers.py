"""Finding the header among a file's first rows, and what each of its columns means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice, pairwise

from notifyhub.imports.errors import BadFile
from notifyhub.imports.report import REPORT_COLUMNS, is_report
from notifyhub.spreadsheets import unguard
from preferences.models import Category, Channel, Kind

Record = tuple[int, list[str]]  # the line that a row starts on, and its cells without stray spaces

MOST_COLUMNS = 200
HEADER_WITHIN = 50  # rows that are not empty
KEYS = ("user_id", "email", "phone")
NO_HEADER = (
    f"No header was found in the first {HEADER_WITHIN} rows. Start with a row that names the "
    "columns, one of them user_id, email or phone, separated by commas, semicolons or tabs."
)
_SPELLINGS = {
    "user_id": "id uid externalid externaluserid recipientid",
    "name": "fullname displayname contactname customername",
    "email": "emailaddress emailaddr mail mailaddress emailid primaryemail useremail",
    "phone": "phonenumber phoneno telephone telephonenumber tel mobile mobilenumber mobileno "
    "mobilephone mobilephonenumber cell cellphone cellnumber smsnumber msisdn",
    "locale": "language lang languagecode preferredlanguage",
    "timezone": "tz timezonename",
    "unsubscribed": "unsubscribe isunsubscribed optout optedout",
}
_FIELDS = {
    spelling: field
    for field, others in _SPELLINGS.items()
    for spelling in (field.replace("_", ""), *others.split())
}


class Role(Enum):
    FIELD = auto()
    CONSENT = auto()
    ATTRIBUTE = auto()
    IGNORED = auto()


@dataclass(frozen=True, slots=True)
class Column:
    header: str
    role: Role
    name: str = ""  # of the field, the attribute or the category
    channel: str = ""

    @property
    def target(self) -> str:
        return {
            Role.FIELD: self.name,
            Role.CONSENT: f"consent.{self.name}.{self.channel}",
            Role.ATTRIBUTE: f"attributes.{self.name}",
            Role.IGNORED: "ignored",
        }[self.role]

    def __str__(self) -> str:
        return self.target if self.header == self.target else f"{self.header!r} as {self.target}"


def fields_in(cells: Iterable[str]) -> set[str]:
    return {_FIELDS[folded] for folded in map(_fold, cells) if folded in _FIELDS}


def find_header(records: Iterable[Record]) -> Record | None:
    """The first row that names a column to know users by, other than a title such as "Email"."""
    top = [*islice(records, HEADER_WITHIN), (0, [])]
    for record, (_, following) in pairwise(top):
        is_title = _filled(record[1]) < _filled(following) and _is_header(following)
        if _is_header(record[1]) and not is_title:
            return record
    return None


def read_columns(header: Sequence[str]) -> list[Column]:
    if len(header) > MOST_COLUMNS:
        raise BadFile(f"The file has more than {MOST_COLUMNS} columns. Remove those not needed.")
    exact = {_fold(text) for text in header}
    columns = [
        _column(text, exact) for text in (map(unguard, header) if is_report(header) else header)
    ]
    uses = Counter(column.target for column in columns if column.role != Role.IGNORED)
    for target, count in uses.items():
        if count > 1:
            rivals = " and ".join(f'"{c.header}"' for c in columns if c.target == target)
            raise BadFile(f"The columns {rivals} each mean {target}. Rename or remove all but one.")
    return columns


def _column(header: str, exact: set[str]) -> Column:
    folded = _fold(header)
    if not folded or header.lower() in REPORT_COLUMNS:
        return Column(header, Role.IGNORED)
    if len(header) > 255 or "\0" in header:
        raise BadFile(f"The header {header[:40]!r} is not text of up to 255 characters. Rename it.")
    # Beside a column called "phone", one called "mobile" is an attribute.
    if (field := _FIELDS.get(folded)) and (folded == _fold(field) or _fold(field) not in exact):
        return Column(header, Role.FIELD, field)
    ends_in_channel = folded.endswith(tuple(map(_fold, Channel.values)))
    if header.lower().startswith("consent.") or (folded.startswith("consent") and ends_in_channel):
        return _consent_column(header)
    if spelled_out := re.fullmatch(r"attributes\.(.+)", header, re.IGNORECASE):
        return Column(header, Role.ATTRIBUTE, spelled_out[1])
    name = re.sub(r"[\s.-]+", "_", unicodedata.normalize("NFC", header).lower())
    return Column(header, Role.ATTRIBUTE, name)


def _consent_column(header: str) -> Column:
    # Critical messages ignore consent, so a column for them would only mislead.
    categories = Category.objects.exclude(kind=Kind.CRITICAL).order_by("key")
    keys = list(categories.values_list("key", flat=True))
    possible = [Column(header, Role.CONSENT, key, name) for key in keys for name in Channel.values]
    for spelling in (str, _fold):
        matches = [column for column in possible if spelling(column.target) == spelling(header)]
        if len(matches) == 1:
            return matches[0]
    raise BadFile(
        f'The column "{header}" must be consent.CATEGORY.CHANNEL, with a category that people can '
        f"choose ({', '.join(keys) or 'the catalog has none'}) "
        f"and a channel ({', '.join(Channel.values)})."
    )


def _is_header(cells: Sequence[str]) -> bool:
    has_address = any(re.search(r"\w@\w", cell) for cell in cells)  # as in "Email:", "a@b.example"
    return not has_address and not fields_in(cells).isdisjoint(KEYS)


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _fold(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold())
