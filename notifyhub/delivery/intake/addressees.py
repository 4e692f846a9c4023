"""What accepting needs to know of the users that submissions name: where they can be reached."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from notifyhub.database import instances
from preferences.models import Device, Recipient

WITH_DEVICES = """
    SELECT id, external_id, email, phone, ARRAY(
        SELECT ARRAY[token, platform, app]::text[] FROM preferences_device
        WHERE recipient_id = recipient.id AND active ORDER BY id
    ) AS active_devices
    FROM preferences_recipient AS recipient WHERE external_id = ANY(%(user_ids)s)
"""


class Addressee(NamedTuple):
    recipient: Recipient | None  # with all but its id and addresses deferred
    devices: Sequence[Device]  # unsaved, with only what addresses them


def load(user_ids: Collection[str]) -> dict[str | None, Addressee]:
    """By user id. None, for a submission that has only `to`, gives no recipient."""
    found: dict[str | None, Addressee] = {None: Addressee(None, ())}
    rows = instances.returned(Recipient, WITH_DEVICES, user_ids=[*user_ids]) if user_ids else ()
    for recipient in rows:
        devices = [
            instances.new(Device, token=token, platform=platform, app=app, last_seen_at=None)
            for token, platform, app in vars(recipient).pop("active_devices")
        ]
        found[recipient.external_id] = Addressee(recipient, devices)
    return found
