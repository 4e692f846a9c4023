"""What an unsubscribe link does."""

from dataclasses import dataclass, replace

from django.db import transaction
from django.utils import timezone

from notifyhub.delivery.intake.submissions import ADDRESS_FIELDS
from notifyhub.delivery.models import Delivery, Event, EventKind
from notifyhub.delivery.queue.reopening import reopen_deliveries
from notifyhub.delivery.queue.transitions import Change, locked, write
from notifyhub.delivery.send.links import EVERYWHERE, Unsubscription
from notifyhub.providers.receipts import Report
from preferences import tenants
from preferences.addresses import address_hash
from preferences.consent import Origin, can_choose
from preferences.models import Category, Recipient, Scope, Suppression, Tenant
from preferences.recipients import change_preferences
from preferences.suppressions import suppress

ORIGIN = Origin("user", "one_click")


@dataclass(frozen=True, slots=True)
class Target:
    """What a link stands for today: its user may have been erased, or its category removed."""

    link: Unsubscription
    recipient: Recipient | None
    category: Category | None  # None if all marketing to the address is meant
    tenant: Tenant | None  # None if messages from every tenant, and from none, are meant

    @property
    def always_on(self) -> bool:
        return bool(self.category and not can_choose(self.category.kind, self.link.channel))

    @property
    def reaches_owner(self) -> bool:
        """Whether the link went to the user's current address.

        Whoever has a former address may stop mail to it, but may not see the user's settings.
        """
        field = ADDRESS_FIELDS.get(self.link.channel)
        if not (self.recipient and field):
            return False
        return address_hash(getattr(self.recipient, field)) == self.link.address_hash


def target_of(link: Unsubscription, *, lock: bool = False) -> Target:
    users = Recipient.objects.filter(pk__in=[link.recipient_id], external_id__isnull=False)
    recipient = (users.select_for_update(no_key=True) if lock else users).first()
    category = Category.objects.filter(key=link.category).first() if recipient else None
    named = [link.tenant_id] if link.tenant_id and category else []
    live = tenants.keep_alive(named) if lock else Tenant.objects.in_bulk(named)
    return Target(link, recipient, category, live.get(link.tenant_id or ""))


@transaction.atomic
def unsubscribe(link: Unsubscription, reach: str = "") -> Target:
    """Safe to repeat. The user's row is locked, so that this cannot overlap an erasure."""
    target = target_of(link, lock=True)
    if target.always_on:
        return target
    if reach == EVERYWHERE:
        target = replace(target, tenant=None)
    if target.recipient and (target.category or link.channel not in ADDRESS_FIELDS):
        choice = {link.category: {link.channel: False}}
        change_preferences(target.recipient, target.tenant, {"categories": choice}, ORIGIN)
        note_unsubscribed(link)
    else:
        note_unsubscribed(link)  # first: receipts also lock the delivery before the address
        _suppress_marketing(link)
    return target


def note_unsubscribed(link: Unsubscription) -> bool:
    """Log the unsubscribe on its delivery, once. True the first time, for campaigns to count."""
    reopen_deliveries([link.delivery_id] if link.delivery_id else [])
    delivery = locked(Delivery.objects.filter(id=link.delivery_id)).first()
    if not delivery or Event.objects.filter(delivery=delivery, result=Report.UNSUBSCRIBED).exists():
        return False
    note = Change(
        delivery, kind=EventKind.RECEIPT, provider=ORIGIN.source, result=Report.UNSUBSCRIBED
    )
    write([note], timezone.now())
    return True


def _suppress_marketing(link: Unsubscription) -> None:
    if link.channel in ADDRESS_FIELDS:
        entry = Suppression(
            channel=link.channel,
            address_hash=link.address_hash,
            reason="unsubscribed",
            scope=Scope.MARKETING,
            erased=_was_erased(link),
        )
        suppress([entry], ORIGIN)


def _was_erased(link: Unsubscription) -> bool:
    """Whether the link's user was erased. Erasure links messages sent with `to` to the user."""
    theirs = Delivery.objects.filter(id=link.delivery_id).values("notification__recipient")
    users = Recipient.objects.filter(pk__in=[link.recipient_id] if link.recipient_id else theirs)
    return users.filter(external_id=None).exists()
