"""A notification's story, as `trace`, `send --wait` and the demo print it."""

from datetime import UTC, datetime

from rich.text import Text

from notifyhub.cli.output import Output, padded, plain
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
        for step in leg.events:
            when = Text(f"{margin}    {_time(step.at, story.created_at)}  ", "dim")
            output.line(_account(step, story.created_at), lead=when)


def _summary(leg: Leg) -> Text:
    mark, colour = LOOKS[tone(leg.status)]
    link = "then " if leg.step else ""
    where = padded(plain(f"{link}{leg.channel:<5}  {leg.shown_address}"), 26)
    return Text.assemble((f"{mark} ", colour), where, "  ", (leg.standing, f"bold {colour}"))


def _account(step: Step, began: datetime) -> Text:
    if not step.status:
        return plain(step.words)
    text = plain(step.words.removesuffix("."))
    text.append(f" → {step.standing}", LOOKS[tone(step.status)][1])
    if step.until:
        text.append(f" until {_time(step.until, began)}", "dim")
    return text


def _time(at: datetime, began: datetime) -> str:
    at = at.astimezone(UTC)
    return f"{at:%H:%M:%S}" if at.date() == began.date() else f"{at:%Y-%m-%d %H:%M:%S}"
