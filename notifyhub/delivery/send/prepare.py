"""From claimed deliveries to requests that are ready to leave: check, route, render, prepare."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from notifyhub.catalog.current import catalog_with
from notifyhub.delivery import rules
from notifyhub.delivery.history.sensitive import keyed_hash
from notifyhub.delivery.intake.submissions import lane_for
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import leases
from notifyhub.delivery.queue.transitions import Change
from notifyhub.delivery.rules.decisions import Decision, park
from notifyhub.delivery.send import compose, links, retry_policy
from notifyhub.delivery.send.jobs import Job, load_notifications, make_jobs
from notifyhub.delivery.statuses import Reason, Status
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.calls import Call
from notifyhub.providers.capacity import Capacity
from notifyhub.providers.messages import Attachment
from notifyhub.providers.outcomes import Outcome, Result
from preferences.models import Channel
from templates.rendering import RenderError

# Seconds. What is left goes back to the queue, so slow templates neither use up the lease nor
# leave much time between checking consent and sending.
PREPARE_FOR = 2.0
NO_PROVIDER = Outcome(
    Result.MISCONFIGURED, "no_provider", "No provider in the providers file serves this message."
)
REPEATED_OFTEN = (Reason.PROVIDER_DOWN, Reason.RATE_LIMIT, Reason.DIGEST, Reason.ORDERING)

logger = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class Attempt:
    job: Job
    provider: Adapter | None
    call: Call | Outcome  # an outcome if it could be refused without asking the vendor
    row: dict[str, Any]  # what `leases.start` stores
    content: dict[str, Any] | None = None  # for the inbox, which needs no call
    reported_silent: bool = False  # to its provider's breaker


@dataclass(slots=True)
class Prepared:
    attempts: list[Attempt] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)  # for deliveries that are not sent now


def prepare(
    deliveries: Sequence[Delivery], capacity: Capacity, bytes_allowed: int, now: datetime
) -> Prepared:
    """A fixed number of queries, whatever the size of the batch."""
    prepared = Prepared()
    jobs = _cleared_jobs(deliveries, capacity, now, prepared.changes)
    going = []
    for job in jobs:
        size = compose.attachment_bytes(job) or 0
        if size and bytes_allowed <= 0:
            prepared.changes.append(leases.release(job.delivery))
        else:
            going.append(job)
            bytes_allowed -= size
    attachments = compose.load_attachments(going)
    links.link_key()  # read here, so that a database error is not taken for a template's
    stop_at = time.monotonic() + PREPARE_FOR
    for job in going:
        if time.monotonic() > stop_at:
            prepared.changes.append(leases.release(job.delivery))
            continue
        result = _attempt(job, attachments.get(job.notification.id, ()))
        if isinstance(result, Attempt):
            prepared.attempts.append(result)
        else:
            prepared.changes.append(_change(job.delivery, result))
    return prepared


def _cleared_jobs(
    deliveries: Sequence[Delivery], capacity: Capacity, now: datetime, changes: list[Change]
) -> list[Job]:
    load_notifications(deliveries)
    catalog = catalog_with({delivery.notification.type for delivery in deliveries})
    unreadable = park(Reason.INTERNAL_ERROR, "Its type is missing from the catalog, or broken.")
    known = []
    for delivery in deliveries:
        if delivery.notification.type in catalog.types:
            known.append(delivery)
        else:
            changes.append(_change(delivery, unreadable))
    jobs = make_jobs(known, catalog, now)
    decisions = rules.decide(jobs, capacity=capacity)
    changes += (_change(job.delivery, decision) for job, decision in decisions.items())
    return [job for job in jobs if job not in decisions]


def _attempt(job: Job, attachments: Sequence[Attachment]) -> Attempt | Decision:
    provider = job.provider
    try:
        rendered = compose.render(job)
        call: Call | Outcome = NO_PROVIDER
        if provider:
            call = provider.prepare(compose.message_for(job, rendered.content, attachments))
    except RenderError as error:
        return park(Reason.RENDER_ERROR, f"Template version {job.type.template.number}: {error}")
    except Exception as error:
        # The type alone: the text of an exception may quote the message.
        logger.error("Preparing delivery %s raised %s", job.delivery.id, type(error).__name__)
        return park(Reason.INTERNAL_ERROR, f"Preparing it raised {type(error).__name__}.")
    row = {
        "id": str(job.delivery.id),
        "lease": job.delivery.lease,
        "lane": lane_for(job.type),
        "address": job.address,
        "provider": provider.name if provider else "",
        "template_version_id": job.type.template.version_id,
        "locale": rendered.locale,
    }
    if job.delivery.urgent:
        row["content"] = compose.shown_content(job, rendered)
    if provider and provider.can_look_up:
        row["body_hash"] = keyed_hash(rendered.content.get("body", ""))
    content = rendered.content if job.channel == Channel.IN_APP else None
    return Attempt(job, provider, call, row, content)


def _change(delivery: Delivery, decision: Decision) -> Change:
    if decision.status == Status.QUEUED:
        change = leases.release(delivery)
    else:
        change = Change(delivery, decision.status, decision.reason, decision.detail)
    change.blocked_by, change.paused_by = decision.blocked_by, decision.paused_by
    if decision.status == Status.SCHEDULED and decision.until:
        change.due_at = retry_policy.no_later_than_expiry(delivery, decision.until)
        recurs = decision.recurs or decision.reason in REPEATED_OFTEN
        same = (decision.reason, decision.paused_by) == (delivery.reason, delivery.paused_by)
        change.logged = not (recurs and same)
    return change
