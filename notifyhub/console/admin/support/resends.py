"""The confirmation before a resend, which shows what would happen, and the report after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import uuid4, uuid5

from django import forms
from django.contrib import messages
from django.http import QueryDict
from django.utils import timezone

from notifyhub.console.admin.support import timeline
from notifyhub.console.admin.support.summaries import subject_in
from notifyhub.delivery.history import lookups
from notifyhub.delivery.history.loading import load_one
from notifyhub.delivery.history.timeline import shown_address
from notifyhub.delivery.intake import resend
from notifyhub.delivery.intake.preview import Preview
from notifyhub.delivery.models import Notification
from notifyhub.delivery.statuses import ARRIVED, OPEN, Reason, Status
from preferences.addresses import text_hash
from preferences.models import Channel

OUTCOME_WAIT = timedelta(seconds=2)


@dataclass(frozen=True, slots=True)
class Option:
    """One channel, as the confirmation page shows it."""

    channel: str
    label: str  # such as "SMS to +447911123456"
    subject: str
    forecast: str
    goes: bool
    under_way: bool  # so it cannot be chosen
    before: list[str]  # what became of the original, and of earlier resends


class ResendForm(forms.Form):
    channels = forms.MultipleChoiceField(error_messages={"required": "Choose at least one."})
    once = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4)  # a double click sends one
    shown = forms.CharField(required=False)  # a hash of what the page showed

    def __init__(
        self, data: QueryDict | None, original: Notification, previews: Sequence[Preview]
    ) -> None:
        self.family = resend.with_copies(original)
        self.zone, self.now = timeline.zone_of(original.recipient), timezone.now()
        reachable = [each for each in previews if each.address]
        self.options = [
            self._option(channel, [each for each in reachable if each.channel == channel])
            for channel in dict.fromkeys(each.channel for each in reachable)
        ]
        facts = [(p.channel, p.address, p.decision, p.reason) for p in reachable]
        self.digest = text_hash(repr((facts, len(self.family)))).hex
        useful = [o.channel for o in self.options if o.goes and not o.under_way]
        super().__init__(data, initial={"channels": useful * (len(useful) == 1)})
        self.fields["channels"].choices = [(o.channel, o.label) for o in self.options]  # type: ignore[attr-defined]

    def clean(self) -> None:
        if self.errors:
            return
        # Choosing other channels after going back is a new request, and not a repeat.
        given = self.cleaned_data
        once = given["once"] = uuid5(given["once"], " ".join(sorted(given["channels"])))
        repeated = any(each.idempotency_key.endswith(once.hex) for each in self.family)
        if given["shown"] not in ("", self.digest) and not repeated:
            raise forms.ValidationError(
                "Nothing was sent: something has changed since you were asked. Look again."
            )

    def context(self) -> dict[str, Any]:
        first = self.family[0]
        ends = [d.expires_at for d in first.deliveries.all() if d.expires_at]
        return {
            "form": self,
            "accepted": timeline.clock(first.created_at, self.zone, self.now),
            "age": self.now - first.created_at,
            "outlived": bool(ends) and min(ends) <= self.now,
            "any_goes": any(o.goes and not o.under_way for o in self.options),
            "any_free": not all(option.under_way for option in self.options),
        }

    def outcome(self, copy: Notification) -> tuple[int, str]:
        """The message level and text for a resend. A delivery still queued may show its
        forecast.
        """
        lookups.await_outcome(copy.id, OUTCOME_WAIT)
        copy = load_one(copy.id)
        options, told, hopes = {option.channel: option for option in self.options}, [], []
        for line in timeline.lines_of(copy, timezone.now()):
            option, status = options[line.row.channel], line.history.status
            untouched = status == Status.QUEUED and not option.goes
            told.append(f"{option.label}: {option.forecast if untouched else line.words}")
            doomed = untouched or (line.history.hold and line.history.hold.expires_first)
            hopes.append(status in (*OPEN, *ARRIVED) and not doomed)
        words = " ".join(dict.fromkeys(told))
        if not any(hopes):
            return messages.ERROR, f"Nothing went out. {words}"
        has_left = all(d.status in ARRIVED for d in copy.deliveries.all())
        return (messages.SUCCESS if has_left else messages.WARNING), words

    def _option(self, channel: str, previews: Sequence[Preview]) -> Option:
        addresses = ", ".join(shown_address(channel, each.address) for each in previews)
        before = [
            ("Resent" if resend.original_of(each) else "The original", line)
            for each in self.family
            for line in timeline.lines_of(each, self.now)
            if line.row.channel == channel
        ]
        under_way = any(resend.is_under_way(line.row) for _, line in before)
        goes = any(map(_goes, previews))
        forecast = " ".join(dict.fromkeys(map(self._forecast, previews)))
        if goes and any(line.row.status == Status.DEAD for _, line in before):
            forecast += " Its dead letter is cancelled, so that a replay sends no second copy."
        return Option(
            channel,
            label=f"{Channel(channel).label} to {addresses}",
            subject=subject_in(previews[0].content),
            forecast=forecast,
            goes=goes,
            under_way=under_way,
            before=list(dict.fromkeys(f"{which}: {line.words}" for which, line in before)),
        )

    def _forecast(self, preview: Preview) -> str:
        if preview.hold:
            return preview.hold.words(lambda at: timeline.clock(at, self.zone, self.now))
        if preview.reason:
            return f"It will not be sent: {Reason(preview.reason).label}. {preview.detail}".strip()
        return "It goes now, without sound: quiet hours." if preview.silent else "It goes now."


def _goes(preview: Preview) -> bool:
    return not preview.hold.expires_first if preview.hold else not preview.reason
