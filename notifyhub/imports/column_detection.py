"""Detecting what each column means, from its header, its values and the user's mapping."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from notifyhub.imports.cells import caution_about, field_readers, unmarked
from notifyhub.imports.column_values import Seen
from notifyhub.imports.columns import Column, Role, as_attribute, column_for, consent_column
from notifyhub.imports.consent_headers import Topic, suggests_leavers, topic_of
from notifyhub.imports.errors import BadColumns
from notifyhub.imports.field_aliases import (
    FIELDS,
    JSON_ATTRIBUTES,
    NAME_PARTS,
    OTHER,
    PART_OR_WHOLE,
    USUAL,
)
from notifyhub.imports.headers import ADDRESS
from notifyhub.imports.normalise import fold
from notifyhub.imports.report import REPORT_COLUMNS
from notifyhub.imports.unsubscribe_columns import effect_of, listed, opt_out_column
from preferences.models import Channel

Found = dict[int, Column]  # by column index


def read_columns(survey: Sequence[Seen], region: str, mapping: Mapping[str, str]) -> list[Column]:
    """`mapping` overrides detection. Its keys are headers, or positions such as `#3`."""
    chosen = _chosen(survey, mapping)
    found = _usual_fields(survey, chosen) | chosen
    found |= _other_fields(survey, found, region)
    has_ids = "user_id" in _fields(found)
    for place, seen in enumerate(survey):
        found[place] = found.get(place) or _by_itself(seen, has_ids=has_ids)
    # If the source product only sends email, its email opt-outs apply to all marketing.
    if all(c.channel in ("", Channel.EMAIL) for c in found.values() if c.role is Role.OPT_OUT):
        for place in found.keys() - chosen.keys():
            if found[place].role is Role.OPT_OUT:
                found[place] = replace(found[place], channel="")
    return [_with_note(found[place], seen) for place, seen in enumerate(survey)]


def question_about_name(file_name: str, columns: Sequence[Column]) -> str:
    """A warning if only the file's name says that it lists people who unsubscribed.

    Many products export them as a separate file, with no column to say so.
    """
    if not suggests_leavers(file_name) or any(c.role is Role.OPT_OUT for c in columns):
        return ""
    return "The file's name suggests people who have left, and no column says so."


def _chosen(survey: Sequence[Seen], mapping: Mapping[str, str]) -> Found:
    chosen: Found = {}
    for key, target in mapping.items():
        places = (
            [place for place in range(len(survey)) if key == f"#{place + 1}"]
            or [place for place, seen in enumerate(survey) if seen.header == key]
            or [place for place, seen in enumerate(survey) if fold(seen.header) == fold(key)]
        )
        if not places:
            headers = listed((seen.header for seen in survey), 30)
            raise BadColumns(f"The file has no column {key!r}. It has {headers}.")
        chosen |= {place: column_for(survey[place].header, target) for place in places}
    return chosen


def _usual_fields(survey: Sequence[Seen], chosen: Found) -> Found:
    free = {place: fold(seen.header) for place, seen in enumerate(survey) if place not in chosen}
    found = {}
    for field in set(FIELDS) - _fields(chosen):
        named = {place: name for place, name in free.items() if USUAL.get(name) == field}
        # Beside a column called "phone", one called "mobile" is an attribute.
        exact = [place for place, name in named.items() if name == fold(field)]
        # CRMs have both "Phone Number" and "Mobile Phone Number", and only one takes texts.
        mobile = [place for place, name in named.items() if name.startswith("mobilephone")]
        for place in exact or mobile or named:
            question = _about_ids(survey[place]) if field == "user_id" else ""
            found[place] = Column(survey[place].header, Role.FIELD, field, question=question)
    return found


def _about_ids(seen: Seen) -> str:
    """A warning if several rows have the id 0, which shops give to every guest."""
    if dict(zip(seen.values, seen.counts, strict=True)).get("0", 0) < 2:
        return ""
    return "Several rows have the id 0. Are they really one user?"


def _other_fields(survey: Sequence[Seen], taken: Found, region: str) -> Found:
    free = {fold(seen.header): place for place, seen in enumerate(survey) if place not in taken}
    has_both_parts = {OTHER.get(name) for name in free}.issuperset(NAME_PARTS)
    found: Found = {}
    for name, field in OTHER.items():
        field = "name" if name in PART_OR_WHOLE and not has_both_parts else field
        if name not in free or field in _fields(taken | found):
            continue
        seen = survey[free[name]]
        if field in NAME_PARTS:
            if "name" not in _fields(taken | found):
                found[free[name]] = Column(seen.header, Role.NAME_PART, field)
        elif not (misfit := _misfit(seen, field, region)):
            found[free[name]] = Column(seen.header, Role.FIELD, field)
        elif any(character.isdigit() for character in seen.filled[0][1:]):
            found[free[name]] = as_attribute(seen.header, note=f"Not read as {field}. {misfit}")
    if _fields(taken | found).isdisjoint(("user_id", "email")):
        emails = [place for place in free.values() if _holds_emails(survey[place])]
        # If the file has a `phone` column, these emails may be a manager's or a referrer's.
        if len(emails) == 1 and "phone" not in _fields(taken):
            found[emails[0]] = Column(survey[emails[0]].header, Role.FIELD, "email")
    return found


def _by_itself(seen: Seen, *, has_ids: bool) -> Column:
    header, folded = seen.header, fold(seen.header)
    if not folded or header.lower() in REPORT_COLUMNS:
        return Column(header, Role.IGNORED)
    if header.lower().startswith("attributes."):
        return as_attribute(header)
    if folded in JSON_ATTRIBUTES and any(value.startswith("{") for value in seen.values):
        return Column(header, Role.ATTRIBUTES)
    ends_in_channel = folded.endswith(tuple(map(fold, Channel.values)))
    if header.lower().startswith("consent.") or (folded.startswith("consent") and ends_in_channel):
        try:
            return consent_column(header, header)
        except BadColumns as error:
            if header.count(".") > 1 or topic_of(header) is not Topic.AGREEMENT:
                return Column(header, Role.UNREADABLE, question=str(error))
    return opt_out_column(seen, has_ids=has_ids) or as_attribute(header)


def _with_note(column: Column, seen: Seen) -> Column:
    if column.role is Role.OPT_OUT:
        return replace(column, note=effect_of(column, seen))
    if column.role is Role.ATTRIBUTE and not column.note:
        return replace(column, note=next(filter(None, map(caution_about, seen.values)), ""))
    return column


def _fields(found: Found) -> set[str]:
    return {c.name for c in found.values() if c.role in (Role.FIELD, Role.NAME_PART)}


def _misfit(seen: Seen, field: str, region: str) -> str:
    """Why the column cannot be this field, if none of its values can."""
    read, reason = field_readers(region)[field], ""
    for value in seen.filled:
        try:
            read(unmarked(value))
        except ValueError as error:
            reason = reason or str(error)
        else:
            return ""
    return reason


def _holds_emails(seen: Seen) -> bool:
    return 2 * sum(bool(ADDRESS.fullmatch(value)) for value in seen.filled) > len(seen.filled)
