"""Detecting opt-out columns, and which of their cells opt out."""

import re
from collections.abc import Iterable
from dataclasses import replace

from notifyhub.imports.column_values import Seen
from notifyhub.imports.columns import Column, Role, as_attribute
from notifyhub.imports.consent_headers import Topic, channel_of, topic_of
from notifyhub.imports.consent_values import GONE, Answer, answer_in
from notifyhub.imports.normalise import items_in
from preferences.models import Channel

ALL = "all"  # in place of a channel
BY_CHANNEL = {name: f"marketing by {label}" for name, label in Channel.choices} | {
    "email": "marketing email",
    "sms": "marketing SMS",
    "push": "marketing pushes",
    "in_app": "marketing in the app",
}
_CHANNEL_ITEM = re.compile(r"(email|sms|whatsapp|push)(?: marketing| campaigns)?")
_ENDING = re.compile(
    r"bounce|delet|remov|cancel|inactive|disab|block|archiv|out|unsub|spam|complain|stop|left|"
    r"exclud|withdr|suppress|baja|deceased|gone|disturb",
    re.IGNORECASE,
)
_REASON = re.compile(r"reason|mode|motiv|grund|raison", re.IGNORECASE)
UNCLEAR = {Answer.UNKNOWN, Answer.ACTIVE, Answer.INACTIVE}  # under "Opted out" and the like
_NOT_LEAVING = {Answer.NONE, Answer.NO, Answer.SUBSCRIBED}


def channels_left(column: Column, text: str) -> set[str]:
    """The channels that this cell of an opt-out column opts the person out of."""
    channels = {column.channel or ALL}
    if column.values:
        return set() if set(items_in(text)).isdisjoint(column.values) else channels
    answer = answer_in(text)
    if column.name == "subscribed":
        return channels if answer is Answer.NO or answer in GONE else set()
    if answer in _NOT_LEAVING:
        return set()
    # Brevo lists the channels in the cell: ['sms_marketing']
    named = [_CHANNEL_ITEM.fullmatch(item) for item in items_in(text)]
    if not column.channel and text.startswith("[") and all(named):
        return {match[1] for match in named if match} - {"whatsapp"}
    return channels


def opt_out_column(seen: Seen, *, has_ids: bool) -> Column | None:
    """The column as an opt-out, or None if it is not one. Doubtful ones carry a question."""
    topic = topic_of(seen.header)
    if topic is Topic.OTHER_MATTER:
        return None
    if any(value.startswith("http") for value in seen.filled):  # a column of unsubscribe links
        topic = Topic.NONE
    column = Column(seen.header, Role.OPT_OUT, "subscribed", channel_of(seen.header))
    answers = {answer_in(value) for value in seen.values} - {Answer.NONE}
    if topic is Topic.REFUSAL:
        return _refusal(replace(column, name="unsubscribed"), seen)
    if topic is Topic.AGREEMENT and answers - {Answer.DATE}:
        return _agreement(column, seen, answers)
    if topic is Topic.STATUS and (status := _status(column, seen, answers, has_ids)):
        return status
    if seen.mentions:
        return _mentioned(column, seen)
    if topic is Topic.VAGUE and answers and _could_be_consent(seen, answers):
        return _ask(seen, f"Does it say who may be sent marketing? It holds {listed(seen.values)}.")
    return None


def effect_of(column: Column, seen: Seen) -> str:
    """Which of the values that were seen opt out, in words."""
    counts = zip(seen.values, seen.counts, strict=True)
    leaving = {value: count for value, count in counts if channels_left(column, value)}
    marketing = BY_CHANNEL.get(column.channel, "marketing")
    if not leaving:
        return "" if seen.has_more else f"No value seen opts out of {marketing}."
    rows = sum(leaving.values())
    how_many = f"{'At least ' * seen.has_more}{rows:,} {'row opts' if rows == 1 else 'rows opt'}"
    return f"{how_many} out of {marketing}: {listed(leaving)}."


def listed(values: Iterable[str], most: int = 5) -> str:
    shown = [repr(value[:40]) if value else "an empty cell" for value in values]
    return ", ".join(shown[:most]) + (" and others" if len(shown) > most else "")


def _refusal(column: Column, seen: Seen) -> Column:
    """Any text counts as an opt-out, but ask about unclear values such as "active"."""
    odd = [v for v in seen.filled if answer_in(v) in UNCLEAR and not v.startswith("[")]
    if not odd or column.is_own_opt_out or _REASON.search(seen.header):
        return column
    return replace(column, question=f"Does {listed(odd)} mean that someone left?")


def _agreement(column: Column, seen: Seen, answers: set[Answer]) -> Column:
    unknown = [value for value in seen.values if answer_in(value) is Answer.UNKNOWN]
    if answers == {Answer.UNKNOWN} or (unknown and all(map(_is_code, seen.filled))):
        return _ask(seen, f"Which of its values mean no marketing? It holds {listed(seen.values)}.")
    if unknown:
        return replace(column, question=f"Is {listed(unknown)} a no? It is not read as one.")
    if "" in seen.values and answers == {Answer.YES}:
        return replace(column, question="Is an empty cell a no? It is not read as one.")
    return column


def _status(column: Column, seen: Seen, answers: set[Answer], has_ids: bool) -> Column | None:
    if not answers.isdisjoint({Answer.LEFT, Answer.UNMAILABLE, Answer.SUBSCRIBED}):
        return _agreement(column, seen, answers)
    if Answer.INACTIVE in answers:
        inactive = listed(value for value in seen.values if answer_in(value) is Answer.INACTIVE)
        question = f"Does {inactive} mean that someone left your marketing?"
        # With no user ids and no unknown statuses, the file is probably a mailing tool's export.
        if has_ids or Answer.UNKNOWN in answers:
            return _ask(seen, question)
        return replace(column, question=question)
    if seen.filled and all(_is_code(value.removeprefix("-")) for value in seen.filled):
        return _ask(seen, f"Does any of {listed(seen.filled)} mean that someone left?")
    return None


def _mentioned(column: Column, seen: Seen) -> Column:
    """Read a tag such as "unsubscribed" as an opt-out, but ask about sentences that mention one."""
    plain = tuple(item for item in seen.mentions if answer_in(item) is Answer.LEFT)
    others = [item for item in seen.mentions if item not in plain]
    question = f"Does {listed(others)} mean that someone left?" if others else ""
    if not plain:
        return _ask(seen, question)
    return replace(column, name="unsubscribed", values=plain, question=question)


def _could_be_consent(seen: Seen, answers: set[Answer]) -> bool:
    """Whether any value could be an opt-out. Opt-in dates and all-yes columns cannot be."""
    if _ENDING.search(seen.header):
        return bool(answers - {Answer.NO})
    is_ticked = "" in seen.values and answers == {Answer.YES}
    return is_ticked or not answers.isdisjoint({Answer.NO, *GONE})


def _is_code(value: str) -> bool:
    return (len(value) == 1 and value.isalnum()) or answer_in(value) in (Answer.YES, Answer.NO)


def _ask(seen: Seen, question: str) -> Column:
    return as_attribute(seen.header, question=question)
