"""A pager's template fields and its entry in the registry.

A real channel has these in templates/content.py and notifyhub/channels.py.
"""

from typing import Annotated

from notifyhub.channels import ChannelSpec, InQuietHours, register
from preferences.address_kinds import AddressKind
from templates.content import ChannelContent, Input


class PagerContent(ChannelContent):
    line: Annotated[str, Input("Line on the display")]
    call_back: str | None = None
    codes: dict[str, str] | None = None

    @classmethod
    def from_text(cls, title, body):
        return {"line": body}


register(
    ChannelSpec(
        name="pager",
        label="Pager",
        public_labels={"es": "Buscapersonas"},
        address=AddressKind.PHONE,
        content=PagerContent,
        message="tests.toy_channel.adapter.Page",
        quiet_hours=InQuietHours.WAITS,
        opt_in=True,
    )
)
