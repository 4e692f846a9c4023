"""Digests: events wait for their digest to close, and then one of them is sent for all."""

import json
from collections.abc import Sequence
from datetime import datetime
from itertools import chain

from notifyhub.core.ids import new_id
from notifyhub.delivery import sql
from notifyhub.delivery.history.sensitive import earlier_hashes, full_data, keyed_hash
from notifyhub.delivery.models import Digest
from notifyhub.delivery.queue import closed_digests
from notifyhub.delivery.rules.decisions import Decision, hold, park, skip
from notifyhub.delivery.send.compose import context_for
from notifyhub.delivery.send.jobs import Job, add_digest_actors
from notifyhub.delivery.statuses import Reason
from templates.rendering import RenderError


def collect(jobs: Sequence[Job], *, dry_run: bool) -> dict[Job, Decision]:
    newcomers = [job for job in jobs if _is_digested(job) and not job.notification.digest_id]
    if dry_run:
        return {job: hold(_closing_time(job), Reason.DIGEST) for job in newcomers}
    decisions = _join(newcomers) if newcomers else {}
    members = {job: job.notification.digest_id for job in jobs if job.notification.digest_id}
    if not members:
        return decisions
    now = jobs[0].now
    due = Digest.objects.filter(id__in=members.values(), count=None, closes_at__lte=now)
    closed_digests.close(due, now)
    digests = Digest.objects.in_bulk(members.values())
    for job, digest_id in members.items():
        job.digest = digest = digests[digest_id]
        carrier = digest.carriers.get(job.channel)
        if digest.count is None:
            decisions[job] = hold(digest.closes_at, Reason.DIGEST)
        elif carrier and carrier != str(job.notification.id):
            detail = f"One of {digest.count} events, carried by notification {carrier}."
            decisions[job] = skip(Reason.DIGESTED, detail)
    add_digest_actors([job for job in members if job not in decisions])
    return decisions


def _is_digested(job: Job) -> bool:
    return bool(job.type.digest and job.recipient and job.notification.to is None)


def _closing_time(job: Job) -> datetime:
    assert job.type.digest
    return job.type.digest.closes_at(job.now, job.zone)


def _group(job: Job, key: str) -> str:
    """A tenant's id is quoted, so that no key can imitate it. A later tenant may have that id."""
    tenant = json.dumps([job.tenant.id, job.tenant.created_at.timestamp()]) if job.tenant else ""
    return f"{job.notification.recipient_id}{tenant} {job.type.key} {key}"


def _join(jobs: Sequence[Job]) -> dict[Job, Decision]:
    """Set each notification's digest. Returns decisions for those whose key fails to render."""
    failures, joining, earlier = {}, {}, {}
    for job in jobs:
        try:
            key = job.type.digest_key(context_for(job, full_data(job.notification)))
        except RenderError as error:
            failures[job] = park(Reason.RENDER_ERROR, str(error))
            continue
        group = _group(job, key)
        earlier[job.notification.id] = earlier_hashes(group)
        joining[job.notification.id] = {
            "notification_id": job.notification.id,
            "id": new_id(),
            "recipient_id": job.notification.recipient_id,
            "group": keyed_hash(group),
            "closes_at": _closing_time(job),
        }
    # A digest that was opened before the secret key changed still takes its group's events.
    opened = Digest.objects.filter(count=None, group__in=[*chain.from_iterable(earlier.values())])
    still_open = set(opened.values_list("group", flat=True))
    for id, row in joining.items():
        row["group"] = next((group for group in earlier[id] if group in still_open), row["group"])
    joined = dict(sql.run("join_digests", rows=sql.rows(joining.values()), now=jobs[0].now))
    for job in jobs:
        job.notification.digest_id = joined.get(job.notification.id)
    return failures
