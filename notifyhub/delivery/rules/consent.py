"""Rules about whether this person, at this address, may be notified at all."""

from collections.abc import Iterable, Sequence

from notifyhub.channels import CHANNELS
from notifyhub.delivery.intake.submissions import ADDRESS_FIELDS, DEVICE_CHANNELS
from notifyhub.delivery.rules.decisions import Decision, skip
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.statuses import Reason
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.routing import reserved_for_critical
from preferences.address_kinds import AddressKind
from preferences.consent import Chooser, turns_off, verdict
from preferences.models import Kind, Scope, Suppression

DEVICE_GONE = "The device was removed, disabled or handed over."
DESTINATION_GONE = "The destination was removed or disabled."
TENANT_DELETED = "Its tenant was deleted."
DECIDED = {
    Chooser.PERSON_IN_TENANT: "The person's own choice in {tenant} decided.",
    Chooser.PERSON: "The person's own choice decided.",
    Chooser.TENANT: "The default of the tenant {tenant} decided.",
    Chooser.CATALOG: "The catalog decided: only the person can opt in.",
}


def cancelled(job: Job) -> Decision | None:
    if job.recipient and job.recipient.erased_id:
        return skip(Reason.CANCELLED, "The user was erased.")
    if job.notification.tenant_id and not job.tenant:
        return skip(Reason.CANCELLED, TENANT_DELETED)
    return skip(Reason.CANCELLED) if job.delivery.cancelled else None


def no_address(job: Job) -> Decision | None:
    if job.address:
        return None
    if job.delivery.address and job.channel in DEVICE_CHANNELS:
        is_device = CHANNELS[job.channel].address == AddressKind.DEVICE
        return skip(Reason.NO_ADDRESS, DEVICE_GONE if is_device else DESTINATION_GONE)
    return skip(Reason.NO_ADDRESS)


def suppressed(job: Job) -> Decision | None:
    entry, job.route = stopping(job.suppressions, job.kind, job.route)
    if entry is None:
        return None
    return skip(Reason.SUPPRESSED, f"Since {entry.created_at:%Y-%m-%d}: {entry.reason}.")


def stopping(
    entries: Iterable[Suppression], kind: str, route: Sequence[Adapter]
) -> tuple[Suppression | None, Sequence[Adapter]]:
    """The entry that stops this kind of message, if any, and what is left of the route.

    After a STOP, only other senders that are reserved for critical messages stay in the route.
    """
    for entry in entries:
        if entry.scope == Scope.MARKETING and kind != Kind.MARKETING:
            continue
        if entry.sender:
            route = [p for p in route if reserved_for_critical(p) and p.name != entry.sender]
            if route:
                continue
        return entry, route
    return None, route


def unverified(job: Job) -> Decision | None:
    by_email = ADDRESS_FIELDS.get(job.channel) == AddressKind.EMAIL
    if not by_email or job.type.allow_unverified or not job.recipient:
        return None
    own_address = job.address.lower() == job.recipient.email.lower()
    return skip(Reason.UNVERIFIED) if own_address and not job.recipient.email_verified else None


def opted_out(job: Job) -> Decision | None:
    category, channel, asked_for = job.type.category, job.channel, job.notification.for_tester
    people = [job.recipient, *job.owners]
    if job.notification.to and CHANNELS[channel].opt_in and not asked_for:
        # Only those whose address it is can opt it in.
        if not job.owners:
            return _no_consent(job, " The address is no user's, so nobody has opted in.")
        people = [person for person in people if person]
    for person in people:
        # A tenant's default is for those who have not chosen, so an address's owners answer for it.
        tenant = job.tenant if person or not job.owners else None
        wanted, chooser = verdict(person, category, channel, asked_for=asked_for, tenant=tenant)
        if not wanted:
            return _no_consent(job, chooser=chooser)
        if tenant and chooser is not Chooser.CATALOG and turns_off(tenant, category, channel):
            job.note = f"{_decided(job, chooser)} It overrules the tenant's default."
    # An opt-out stored with the address is lifted only by the consent of a user who owns it.
    if job.inherited:
        verdicts = [
            verdict(
                holder, category, channel, job.inherited, asked_for=asked_for, tenant=job.tenant
            )
            for holder in ([None, *job.owners] if job.notification.to else [job.recipient])
        ]
        if not any(wanted for wanted, _ in verdicts):
            return _no_consent(job, " This address has an earlier opt-out.", verdicts[-1][1])
    return None


def _no_consent(job: Job, more: str = "", chooser: Chooser = Chooser.CATALOG) -> Decision:
    if job.tenant:
        more += f" {_decided(job, chooser)}"
    return skip(Reason.OPTED_OUT, f"No consent to {job.type.category.name} by {job.channel}.{more}")


def _decided(job: Job, chooser: Chooser) -> str:
    return DECIDED[chooser].format(tenant=job.tenant)
