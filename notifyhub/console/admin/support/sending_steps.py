"""Which step of which run made a notification."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from notifyhub.delivery.models import Notification
from notifyhub.delivery.rules.sequences import STEP_KEY
from notifyhub.sequences.models import SequenceRun


class SendingStep(NamedTuple):
    run: SequenceRun
    number: int


def sending_steps(notifications: Iterable[Notification]) -> dict[UUID, SendingStep]:
    """By notification. The runs have the last word, since any producer could use such a key."""
    keys = (STEP_KEY.fullmatch(each.idempotency_key) for each in notifications)
    runs = SequenceRun.objects.filter(pk__in={key[1] for key in keys if key})
    return {
        UUID(send["notification"]): SendingStep(run, send["step"] + 1)
        for run in runs.only("sequence", "sends")
        for send in run.sends
        if "notification" in send
    }
