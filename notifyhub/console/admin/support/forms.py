"""What support fills in to resend a notification."""

from uuid import uuid4

from django import forms
from django.http import QueryDict
from unfold import widgets

from notifyhub.catalog.current import current_catalog
from notifyhub.delivery.models import Notification
from notifyhub.delivery.stories import shown_address
from notifyhub.delivery.submissions import addresses_for
from preferences.models import Channel


class ResendForm(forms.Form):
    channels = forms.MultipleChoiceField(
        label="Send it by",
        widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget,
        error_messages={"required": "Choose at least one."},
    )
    once = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4)  # a double click sends one

    def __init__(self, data: QueryDict | None, original: Notification) -> None:
        message_type = current_catalog().types[original.type]
        person = original.recipient
        devices = list(person.devices.filter(active=True)) if person else []
        self.reachable = {}
        for channel in message_type.all_channels:
            found = filter(None, addresses_for(original, message_type, channel, devices))
            if shown := ", ".join(shown_address(channel, address) for address in found):
                self.reachable[channel] = f"{Channel(channel).label} to {shown}"
        super().__init__(data, initial={"channels": [*self.reachable] * (len(self.reachable) == 1)})
        self.fields["channels"].choices = self.reachable  # type: ignore[attr-defined]
