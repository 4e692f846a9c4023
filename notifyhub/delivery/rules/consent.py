"""Rules about whether this person, at this address, may be told at all."""

from notifyhub.delivery.jobs import Job
from notifyhub.delivery.rules.decisions import Decision, skip
from notifyhub.delivery.statuses import Reason
from notifyhub.providers.routing import reserved_for_critical
from preferences.consent import wants
from preferences.models import Channel, Kind, Scope


def cancelled(job: Job) -> Decision | None:
    if job.recipient and job.recipient.erased_id:
        return skip(Reason.CANCELLED, "The user was erased.")
    return skip(Reason.CANCELLED) if job.delivery.cancelled else None


def no_address(job: Job) -> Decision | None:
    if job.address:
        return None
    if job.delivery.address and job.channel == Channel.PUSH:
        return skip(Reason.NO_ADDRESS, "The device was removed, disabled or handed over.")
    return skip(Reason.NO_ADDRESS)


def suppressed(job: Job) -> Decision | None:
    """A STOP spares only senders reserved for critical messages, so it may narrow the route."""
    for entry in job.suppressions:
        if entry.scope == Scope.MARKETING and job.kind != Kind.MARKETING:
            continue
        if entry.sender:
            job.route = [
                p for p in job.route if reserved_for_critical(p) and p.name != entry.sender
            ]
            if job.route:
                continue
        return skip(Reason.SUPPRESSED, f"Since {entry.created_at:%Y-%m-%d}: {entry.reason}.")
    return None


def unverified(job: Job) -> Decision | None:
    if job.channel != Channel.EMAIL or job.type.allow_unverified or not job.recipient:
        return None
    own_address = job.address.lower() == job.recipient.email.lower()
    return skip(Reason.UNVERIFIED) if own_address and not job.recipient.email_verified else None


def opted_out(job: Job) -> Decision | None:
    category = job.type.category
    if all(wants(person, category, job.channel) for person in (job.recipient, *job.owners)):
        return None
    return skip(Reason.OPTED_OUT, f"No consent to {category.name} by {job.channel}.")
