"""Events about people: consent changes, suppressed addresses and dead devices and destinations."""

from collections.abc import Collection, Iterator, Sequence

from django.utils import timezone

from notifyhub.callbacks.models import EventType
from notifyhub.callbacks.outbox import StatusEvent, announce, user_subject
from preferences.consent import Origin, on_by_default, wants
from preferences.destinations import masked_url
from preferences.models import Category, ConsentChange, Device, Recipient, Suppression, Tenant
from preferences.tables import any_of

CONSENT = (EventType.USER_OPTED_OUT, EventType.USER_OPTED_IN)
DISABLED = (EventType.DEVICE_DISABLED, EventType.DESTINATION_DISABLED)


def announce_consent(changes: Sequence[ConsentChange], **_: object) -> None:
    announce(CONSENT, lambda: _consent_events(changes), timezone.now())


def announce_suppressions(
    entries: Collection[Suppression], origin: Origin, added: bool, **_: object
) -> None:
    type = EventType.ADDRESS_SUPPRESSED if added else EventType.ADDRESS_UNSUPPRESSED

    def gather() -> Iterator[StatusEvent]:
        for entry in entries:
            if entry.address:  # an erased address is only a hash
                data = {
                    "channel": entry.channel,
                    "address": entry.address,
                    "reason": entry.reason,
                    "scope": entry.scope,
                    "sender": entry.sender or None,
                    "source": origin.source,
                }
                yield StatusEvent(type, entry.address_hash, data)

    announce([type], gather, timezone.now())


def announce_tokens(device_ids: Collection[int], **_: object) -> None:
    devices = Device.objects.filter(id__in=device_ids).select_related("recipient")
    announce(DISABLED, lambda: map(_disabled_event, devices), timezone.now())


def _disabled_event(device: Device) -> StatusEvent:
    data: dict[str, object] = {"user_id": device.recipient.external_id, "platform": device.platform}
    if device.url:
        type = EventType.DESTINATION_DISABLED
        data |= {"destination_id": device.pk, "url": masked_url(device.url)}
    else:
        type = EventType.DEVICE_DISABLED
        data |= {"token": device.token, "app": device.app or None}
    return StatusEvent(type, user_subject(device.recipient_id), data)


def _consent_events(changes: Sequence[ConsentChange]) -> Iterator[StatusEvent]:
    opt_in = dict(Category.objects.values_list("key", "opt_in"))
    user_ids = dict(
        Recipient.objects.filter(
            id__in=any_of((str(change.recipient_id) for change in changes), "bigint")
        ).values_list("id", "external_id")
    )
    for change in changes:
        category = channel = None
        if change.setting == "unsubscribed":
            wanted = not change.after
        elif change.setting.startswith("categories."):
            category, _, channel = change.setting.removeprefix("categories.").rpartition(".")
            # A choice that is cleared returns to its category's default.
            default = on_by_default(channel, opt_in.get(category, ()))
            if change.tenant and change.after is None and category in opt_in:
                default = _in_force(change, category, channel)
            wanted = default if change.after is None else change.after
            if wanted == change.before:
                continue
        else:
            continue
        assert change.recipient_id is not None
        data = {
            "user_id": user_ids[change.recipient_id],
            "category": category,
            "channel": channel,
            "source": change.source,
        } | ({"tenant": change.tenant} if change.tenant else {})
        type = EventType.USER_OPTED_IN if wanted else EventType.USER_OPTED_OUT
        yield StatusEvent(type, user_subject(change.recipient_id), data)


def _in_force(change: ConsentChange, category: str, channel: str) -> bool:
    """In a tenant, the person's other choice and the tenant's default come before the catalog."""
    tenant = Tenant.with_deleted.get(id=change.tenant)
    return wants(change.recipient, Category.objects.get(key=category), channel, tenant=tenant)
