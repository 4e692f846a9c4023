"""What a person has agreed to, and the log that proves it."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any, TypedDict

from django.conf import settings
from django.dispatch import Signal

from preferences.addresses import address_hash
from preferences.models import AddressOptOut, Category, ConsentChange, Kind, Recipient, Tenant

# Sent with `recipient_ids`, inside the transaction, when held messages may be free to go.
timing_changed = Signal()
# Sent with `changes`, inside the transaction, once these entries are in users' consent logs.
consent_changed = Signal()


@dataclass(frozen=True, slots=True)
class Origin:
    actor: str  # who: "producer:shop", "staff:NAME", "user", "provider:twilio"
    source: str  # through what: "api", "app", "preference_page", "one_click", "admin"


class Window(TypedDict):
    start: time
    end: time


class PreferencePatch(TypedDict, total=False):
    """What is absent stays as it is; None returns a setting to its default."""

    categories: Mapping[str, Mapping[str, bool | None]]
    unsubscribed: bool
    quiet_hours: Window | None
    paused_until: datetime | None


def can_choose(kind: str, channel: str) -> bool:
    """Critical messages ignore preferences, except on a channel that is always opt-in."""
    return kind != Kind.CRITICAL or settings.CHANNELS[channel].opt_in


def wants(
    recipient: Recipient | None,
    category: Category,
    channel: str,
    inherited: Iterable[AddressOptOut] = (),
    *,
    asked_for: bool = False,
) -> bool:
    """Someone who has `asked_for` this very message, as a tester has, need not have opted in."""
    if not can_choose(category.kind, channel):
        return True
    if recipient and recipient.unsubscribed and category.kind == Kind.MARKETING:
        return False
    return choice(recipient, category, channel, inherited, asked_for=asked_for)


def choice(
    recipient: Recipient | None,
    category: Category,
    channel: str,
    inherited: Iterable[AddressOptOut] = (),
    *,
    asked_for: bool = False,
) -> bool:
    """The user's own choice, else an opt-out stored for their address, else the default."""
    chosen = recipient.choices.get(category.key, {}) if recipient else {}
    if channel in chosen:
        return bool(chosen[channel])
    return (asked_for or on_by_default(channel, category.opt_in)) and not any(
        opt_out.covers(category, channel) for opt_out in inherited
    )


def on_by_default(channel: str, opt_in: Container[str]) -> bool:
    """`opt_in` is the category's. A channel may also be opt-in in every category."""
    return channel not in opt_in and not settings.CHANNELS[channel].opt_in


def window_of(holder: Recipient | Tenant | None) -> tuple[time, time] | None:
    """The quiet hours that it has set, if any."""
    if holder and holder.quiet_start is not None and holder.quiet_end is not None:
        return holder.quiet_start, holder.quiet_end
    return None


def inherited_opt_outs(recipient: Recipient) -> list[AddressOptOut]:
    """The opt-outs that erasures and imports stored for this user's addresses and devices."""
    tokens = recipient.devices.filter(active=True).values_list("token", flat=True)
    hashes = [address_hash(each) for each in (recipient.email, recipient.phone, *tokens) if each]
    return list(AddressOptOut.objects.filter(address_hash__in=hashes))


def effective_choices(
    recipient: Recipient, categories: Iterable[Category], channels: Sequence[str]
) -> dict[str, dict[str, bool]]:
    inherited = inherited_opt_outs(recipient)
    return {
        category.key: {c: wants(recipient, category, c, inherited) for c in channels}
        for category in categories
    }


def apply_patch(
    recipient: Recipient, patch: PreferencePatch, origin: Origin
) -> list[ConsentChange]:
    """Change a locked recipient in memory; returns the log entries to save with it."""
    before = dict(_settings(recipient))
    apply_choices(recipient, patch)
    recipient.unsubscribed = patch.get("unsubscribed", recipient.unsubscribed)
    recipient.paused_until = patch.get("paused_until", recipient.paused_until)
    after = dict(_settings(recipient))
    return [
        ConsentChange(
            recipient=recipient,
            actor=origin.actor,
            source=origin.source,
            setting=setting,
            before=before.get(setting),
            after=after.get(setting),
        )
        for setting in sorted(before | after)
        if before.get(setting) != after.get(setting)
    ]


def apply_choices(holder: Recipient | Tenant, patch: PreferencePatch) -> None:
    """The part of a patch that a tenant's defaults have too: categories and quiet hours."""
    for category, channels in patch.get("categories", {}).items():
        merged = {**holder.choices.get(category, {}), **channels}
        kept = {channel: wanted for channel, wanted in merged.items() if wanted is not None}
        holder.choices = holder.choices | {category: kept}
    if "quiet_hours" in patch:
        window = patch["quiet_hours"]
        holder.quiet_start = window["start"] if window else None
        holder.quiet_end = window["end"] if window else None


def _settings(recipient: Recipient) -> Iterator[tuple[str, Any]]:
    for category, channels in recipient.choices.items():
        for channel, wanted in channels.items():
            yield f"categories.{category}.{channel}", wanted
    yield "unsubscribed", recipient.unsubscribed
    if recipient.quiet_start is not None and recipient.quiet_end is not None:
        yield "quiet_hours", f"{recipient.quiet_start:%H:%M}-{recipient.quiet_end:%H:%M}"
    if recipient.paused_until:
        yield "paused_until", recipient.paused_until.isoformat()
