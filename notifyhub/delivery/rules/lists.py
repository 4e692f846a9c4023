"""The rule for someone who has left a broadcast's list since it was accepted."""

from collections.abc import Sequence

from notifyhub.delivery import sql
from notifyhub.delivery.rules.decisions import Decision, skip
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.statuses import Reason

LEFT = skip(Reason.LEFT_LIST)


def enforce(jobs: Sequence[Job]) -> dict[Job, Decision]:
    listed = [(job, run) for job in jobs if (run := job.notification.run) and run.list_id]
    if not listed:
        return {}
    gone = sql.run_prepared(
        "not_members",
        people=sql.array(job.notification.recipient_id for job, _ in listed),
        lists=sql.array(run.list_id for _, run in listed),
        last_ids=sql.array(run.last_member_id for _, run in listed),
    )
    return {listed[position - 1][0]: LEFT for (position,) in gone}
