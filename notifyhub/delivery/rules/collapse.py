"""Cooldowns stop repeats, and the newest message with a collapse key wins."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from notifyhub.catalog.snapshot import Catalog
from notifyhub.delivery import sql
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.queue import locks
from notifyhub.delivery.queue.transitions import Change, write
from notifyhub.delivery.rules import collapse_groups, recipient_locks
from notifyhub.delivery.rules.collapse_groups import CollapseGroup, Key
from notifyhub.delivery.rules.decisions import Decision, hold, skip
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.statuses import WAITING, Reason, Status
from notifyhub.inbox.owners import Owner
from notifyhub.inbox.writing import withdraw_older
from preferences.models import Channel


def enforce(jobs: Sequence[Job], held: Sequence[Job], *, dry_run: bool) -> dict[Job, Decision]:
    """Jobs that another rule has `held` can replace or be replaced, but start no cooldown."""
    jobs = [j for j in jobs if j.recipient and (j.notification.collapse_key or j.type.cooldown)]
    held = [job for job in held if job.notification.collapse_key]
    # A user that a preview makes up has no id, and no history.
    if not (concerned := [job for job in (*jobs, *held) if job.notification.recipient_id]):
        return {}
    catalog, now = concerned[0].catalog, concerned[0].now
    if dry_run:
        found = collapse_groups.load([job.notification for job in concerned], catalog, now)
        return _decide(concerned, held, found)
    with recipient_locks.locked(concerned) as decisions:
        if ours := [job for job in concerned if job not in decisions]:
            decisions |= _apply(ours, held)
    return decisions


def displace(notifications: Collection[Notification], catalog: Catalog, now: datetime) -> None:
    """Supersede older messages now, since no worker sees these new ones until their `send_at`."""
    if keyed := [each for each in notifications if each.collapse_key and each.recipient_id]:
        with locks.locking_people(
            {collapse_groups.key_of(each)[0] for each in keyed}, urgent=False
        ):
            _supersede_waiting(collapse_groups.load(keyed, catalog, now).values(), now)


def _apply(jobs: Sequence[Job], held: Sequence[Job]) -> dict[Job, Decision]:
    now = jobs[0].now
    found = collapse_groups.load([job.notification for job in jobs], jobs[0].catalog, now)
    decisions = _decide(jobs, held, found)
    going = [job.notification for job in {*jobs} - {*held, *decisions}]
    if first_time := sorted({each.id for each in going if not each.cleared_at}):
        sql.run("clear", ids=sql.array(first_time), now=now)
    _supersede_waiting(found.values(), now)
    keyed = (each for each in going if each.collapse_key)
    if newest := {_in_inbox(each): (each.occurred_at, each.id) for each in keyed}:
        withdraw_older(newest, now)
    return decisions


def _in_inbox(notification: Notification) -> tuple[Owner, str, str]:
    person, key, scope = collapse_groups.key_of(notification)
    return Owner(person, notification.tenant_id), key, scope


def _decide(
    jobs: Sequence[Job], held: Collection[Job], found: Mapping[Key, CollapseGroup]
) -> dict[Job, Decision]:
    ours, held = {job.delivery.id for job in jobs}, set(held)
    # Wait only for cleared notifications: the others must still pass this rule themselves.
    in_flight = {
        key: {
            delivery.channel
            for item, delivery in group.older_with(Status.SENDING)
            if item.cleared_at and delivery.id not in ours
        }
        for key, group in found.items()
    }
    decisions = {}
    for job in sorted(jobs, key=lambda job: job.notification.id):
        key = collapse_groups.key_of(job.notification)
        group, item = found[key], found[key].items[job.notification.id]
        if job not in held and (first := group.repeats(item, job.now)):
            decisions[job] = skip(Reason.COOLDOWN, f"It repeats notification {first}.")
        elif item.ended_as(Reason.COOLDOWN):
            decisions[job] = skip(Reason.COOLDOWN)
        elif group.is_superseded(item):
            decisions[job] = skip(Reason.SUPERSEDED, _replaced(group))
        elif job in held:
            continue
        elif in_flight[key] & {job.channel, Channel.IN_APP}:
            decisions[job] = hold(job.now + recipient_locks.LOOK_AGAIN, Reason.ORDERING)
        elif not item.cleared_at:
            group.clear(item, job.now)
    return decisions


def _supersede_waiting(found: Iterable[CollapseGroup], now: datetime) -> None:
    details = {d.id: _replaced(group) for group in found for _, d in group.older_with(*WAITING)}
    # A locked delivery is being claimed, so this rule will check it anyway.
    waiting = Delivery.objects.filter(id__in=details, status__in=WAITING)
    free = waiting.select_for_update(skip_locked=True).defer("content")
    write([Change(d, Status.SKIPPED, Reason.SUPERSEDED, details[d.id]) for d in free], now)


def _replaced(group: CollapseGroup) -> str:
    assert group.newest
    return f"Replaced by notification {group.newest.id}."
