"""Events about people: consent changes, suppressed addresses and dead device tokens."""

from collections.abc import Collection, Iterator, Sequence

from django.utils import timezone

from notifyhub.callbacks.models import EventType
from notifyhub.callbacks.outbox import StatusEvent, announce, user_subject
from preferences.consent import Origin, on_by_default
from preferences.models import Category, ConsentChange, Device, Recipient, Suppression
from preferences.tables import any_of

CONSENT = (EventType.USER_OPTED_OUT, EventType.USER_OPTED_IN)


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
    def gather() -> Iterator[StatusEvent]:
        for device in Device.objects.filter(id__in=device_ids).select_related("recipient"):
            data = {
                "user_id": device.recipient.external_id,
                "token": device.token,
                "platform": device.platform,
                "app": device.app or None,
            }
            yield StatusEvent(EventType.DEVICE_DISABLED, user_subject(device.recipient_id), data)

    announce([EventType.DEVICE_DISABLED], gather, timezone.now())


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
        }
        type = EventType.USER_OPTED_IN if wanted else EventType.USER_OPTED_OUT
        yield StatusEvent(type, user_subject(change.recipient_id), data)
