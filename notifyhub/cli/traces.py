"""A notification's story, as `trace`, `send --wait` and the demo print it."""

from datetime import UTC, datetime

from rich.text import Text

from notifyhub.cli.output import Output, padded, plain
from notifyhub.delivery.hold_terms import Hold
from notifyhub.delivery.stories import Leg, Step, Story, Tone, tone

LOOKS: dict[Tone, tuple[str, str]] = {
    "success": ("●", "green"),
    "info": ("◐", "blue"),
    "neutral": ("○", "yellow"),
    "warning": ("◐", "magenta"),
    "danger": ("●", "red"),
}


def print_story(output: Output, story: Story, *, brief: bool = False, indent: int = 0) -> None:
    """A brief one leaves out the ids and the date."""
    margin = " " * indent
    heading = plain(story.type, "bold")
    whom = plain(f" to user {story.user_id}" if story.user_id else "")
    key = plain(f"  key {story.idempotency_key}" if brief else "", "dim")
    output.line(Text.assemble(heading, whom, key), lead=Text(margin))
    facts = {
        "id": story.id,
        "key": story.idempotency_key,
        "producer": story.producer,
        "accepted": f"{story.created_at:%Y-%m-%d %H:%M:%S} UTC",
    }
    for name, value in () if brief else facts.items():
        output.line(plain(value), lead=Text(f"{margin}  {name:<10}", "dim"))
    for leg in story.deliveries:
        if not brief:
            output.line()
        output.line(_summary(leg), lead=Text(f"{margin}  "))
        if not brief:
            output.line(Text(f"{margin}    delivery {leg.id}", "dim"))
        for step, hold in leg.steps:
            when = Text(f"{margin}    {_time(step.at, story.created_at)}  ", "dim")
            output.line(_account(step, hold, story.created_at), lead=when)
        if leg.hold and not leg.hold.until:
            words = leg.words(lambda at: f"{_time(at, story.created_at)} UTC")
            output.line(plain(words), lead=Text(f"{margin}    "))


def _summary(leg: Leg) -> Text:
    mark, colour = LOOKS[tone(leg.status)]
    link = "then " if leg.step else ""
    where = padded(plain(f"{link}{leg.channel:<5}  {leg.shown_address}"), 26)
    return Text.assemble((f"{mark} ", colour), where, "  ", (leg.standing, f"bold {colour}"))


def _account(step: Step, hold: Hold | None, began: datetime) -> Text:
    colour = LOOKS[step.tone][1] if step.tone else ""
    if not step.status:
        return plain(step.words, colour)
    text = Text.assemble(plain(step.words.removesuffix("."), colour))
    text.append(f" → {step.standing}", LOOKS[tone(step.status)][1])
    if hold and hold.until:
        text.append(f" until {_time(hold.until, began)}", "dim")
    return text


def _time(at: datetime, began: datetime) -> str:
    at = at.astimezone(UTC)
    return f"{at:%H:%M:%S}" if at.date() == began.date() else f"{at:%Y-%m-%d %H:%M:%S}"
