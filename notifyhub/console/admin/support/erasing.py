"""The confirmation before an erasure: what it will do, to the person and to others."""

from collections.abc import Iterator

from django import forms
from django.http import QueryDict
from django.utils.text import get_text_list
from unfold import widgets

from notifyhub.catalog.current import current_catalog
from notifyhub.privacy.audiences import campaigns_naming, would_pause
from notifyhub.privacy.files import files_naming
from notifyhub.privacy.identifying import current_addresses, identity_of, users_at
from notifyhub.privacy.opt_outs import ALL_MARKETING, channels_at, refusals
from preferences.consent import wants
from preferences.models import Channel, Recipient

MOST_NAMED = 10
CONSEQUENCE = (
    "Their details, devices and the content of their messages are removed, and what is waiting "
    "for them is cancelled. Their opt-outs are kept, by address too. This cannot be undone."
)


class EraseForm(forms.Form):
    user_id = forms.CharField(
        label="Type their user id to confirm",
        widget=widgets.UnfoldAdminTextInputWidget({"autocomplete": "off"}),
    )

    def __init__(self, data: QueryDict | None, person: Recipient) -> None:
        super().__init__(data)
        self.person = person

    def clean_user_id(self) -> None:
        if self.cleaned_data["user_id"] != str(self.person).strip():
            raise forms.ValidationError("That is not this user's id.")


def effects(person: Recipient) -> list[str]:
    """The erasure's effects beyond the user's own record, in words."""
    identity, lines = identity_of(person), []
    if identity.addresses:
        addresses = get_text_list(list(identity.addresses), "or")
        lines.append(
            f"Messages sent to {addresses} are erased too, and so is each mention in notes."
        )
    for address in identity.shared:
        if others := list(users_at([address]).exclude(pk=person.pk).order_by("pk")):
            lines.append(_shared(address, person, others))
    for campaign in campaigns_naming(identity):
        pause = ", which pauses until someone checks it" if would_pause(campaign, identity) else ""
        lines.append(f"They are taken out of the campaign “{campaign}”{pause}.")
    for upload in files_naming(identity):
        lines.append(f"The import of “{upload}” is stopped, since its file names them.")
    return lines


def _shared(address: str, person: Recipient, others: list[Recipient]) -> str:
    line = f"{address} stays, since it belongs to {_users(others)} as well."
    if address not in current_addresses(person):
        return f"{address} stays, since it now belongs to {_users(others)}."
    channels = map(Channel, channels_at(address))
    return " ".join([line, *(loss for each in channels for loss in _losses(each, person, others))])


def _losses(channel: Channel, person: Recipient, others: list[Recipient]) -> Iterator[str]:
    """What the person's opt-outs will stop for the others at their address."""
    categories = current_catalog().categories
    for key in sorted(refusals(person, channel)):
        if key == ALL_MARKETING:
            yield f"All marketing by {channel.label} to that address will stop."
        elif category := categories.get(key):
            # Users who chose this channel themselves keep their choice.
            losing = [
                other
                for other in others
                if wants(other, category, channel) and channel not in other.choices.get(key, {})
            ]
            if losing:
                yield f"{category.name} by {channel.label} will stop for {_users(losing)}."


def _users(users: list[Recipient]) -> str:
    names = [f"{user} ({user.name})" if user.name else str(user) for user in users[:MOST_NAMED]]
    if more := len(users) - len(names):
        names.append(f"{more:,} more")
    return f"{'user' if len(users) == 1 else 'users'} {get_text_list(names, 'and')}"
