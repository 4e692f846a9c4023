"""Creating and changing recipients, any number in a fixed number of queries."""

from collections.abc import Collection, Sequence
from typing import Any, TypedDict

from django.db import transaction

from preferences.addresses import text_hash
from preferences.consent import Origin, PreferencePatch, apply_patch, timing_changed
from preferences.devices import Registration, register_devices
from preferences.models import ConsentChange, Recipient

PROFILE = ("name", "email", "email_verified", "phone", "locale", "timezone", "attributes")
TIMING = ("timezone", "quiet_start", "quiet_end", "paused_until")
EDITABLE = tuple(dict.fromkeys((*PROFILE, *TIMING, "choices", "unsubscribed")))


class RecipientPatch(TypedDict, total=False):
    """Values are already normalised. What is absent stays as it is."""

    name: str
    email: str
    email_verified: bool
    phone: str
    locale: str
    timezone: str
    attributes: dict[str, Any]
    devices: Sequence[Registration]
    preferences: PreferencePatch


@transaction.atomic
def save_recipients(
    patches: Sequence[tuple[str, RecipientPatch]], origin: Origin
) -> dict[str, Recipient]:
    """Apply the patches in order, creating users as needed; returns the users by their ids."""
    recipients = _lock({user_id for user_id, _ in patches})
    before = {user_id: vars(recipient).copy() for user_id, recipient in recipients.items()}
    log: list[ConsentChange] = []
    for user_id, patch in patches:
        log += patch_in_memory(recipients[user_id], patch, origin)

    def changed(fields: Sequence[str]) -> list[Recipient]:
        return [
            recipient
            for user_id, recipient in recipients.items()
            if any(getattr(recipient, field) != before[user_id][field] for field in fields)
        ]

    # An upsert on the primary key: many times faster than bulk_update's CASE expressions.
    Recipient.objects.bulk_create(
        changed(EDITABLE), update_conflicts=True, unique_fields=["id"], update_fields=EDITABLE
    )
    ConsentChange.objects.bulk_create(log)
    register_devices(
        [
            (recipients[user_id], device)
            for user_id, patch in patches
            for device in patch.get("devices", ())
        ]
    )
    if retimed := changed(TIMING):
        timing_changed.send(Recipient, recipient_ids=[recipient.pk for recipient in retimed])
    return recipients


@transaction.atomic
def change_recipient(recipient: Recipient, patch: RecipientPatch, origin: Origin) -> Recipient:
    """Change an existing user. One erased in the meantime raises `Recipient.DoesNotExist`."""
    current = Recipient.objects.select_for_update(no_key=True).get(pk=recipient.pk)
    if current.external_id is None:
        raise Recipient.DoesNotExist
    return save_recipients([(current.external_id, patch)], origin)[current.external_id]


def patch_in_memory(
    recipient: Recipient, patch: RecipientPatch, origin: Origin
) -> list[ConsentChange]:
    for field, value in patch.items():
        if field in PROFILE:
            setattr(recipient, field, value)
    return apply_patch(recipient, patch["preferences"], origin) if "preferences" in patch else []


def new_recipients(user_ids: Collection[str]) -> list[Recipient]:
    """Unsaved users. One who was erased under the same id gets their opt-outs back."""
    hashes = {text_hash(user_id): user_id for user_id in sorted(user_ids)}
    erased = Recipient.objects.filter(erased_id__in=hashes).order_by("id")
    kept = {
        row.pop("erased_id"): row for row in erased.values("erased_id", "choices", "unsubscribed")
    }
    return [Recipient(external_id=user_id, **kept.get(key, {})) for key, user_id in hashes.items()]


def _lock(user_ids: set[str]) -> dict[str, Recipient]:
    """Inserts come before locks, and each in a fixed order, so that batches cannot deadlock."""
    wanted = Recipient.objects.filter(external_id__in=user_ids)
    while True:
        if missing := user_ids - set(wanted.values_list("external_id", flat=True)):
            Recipient.objects.bulk_create(new_recipients(missing), ignore_conflicts=True)
        locked = wanted.select_for_update(no_key=True).order_by("id")
        recipients = {str(recipient.external_id): recipient for recipient in locked}
        if len(recipients) == len(user_ids):  # fewer if one was erased just now
            return recipients
