"""A hold whose cause changes after a worker has read it, and before the worker writes the hold."""

from django.utils import timezone

from notifyhub.delivery.models import Delivery
from notifyhub.delivery.operations import pauses
from notifyhub.delivery.queue import leases
from notifyhub.delivery.send import prepare, record
from notifyhub.providers.capacity import Capacity
from preferences.models import Recipient
from tests.campaigns.desk import quiet_now


def hold_around(change):
    now = timezone.now()
    claimed = leases.claim("sms.high", [], 10, now)
    prepared = prepare.prepare(claimed, Capacity("sms", {}, 10, now, urgent=True), 0, now)
    assert {held.status for held in prepared.changes} == {"scheduled"}
    change()
    record.record(prepared.changes, now)
    due = Delivery.objects.filter(due_at__lte=timezone.now())
    return list(due.values_list("notification__type", "address"))


def test_a_resume_reaches_it(hub, time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    user = hub.user()
    for type in ("order", "alert"):
        hub.post(type, user, "sms")
        pauses.pause("type", type, "staff:sam")

    assert hold_around(lambda: pauses.resume("type", "alert")) == [("alert", user["phone"])]


def test_an_end_to_quiet_hours_reaches_it(hub):
    wakes, sleeps = hub.user(), hub.user()
    Recipient.objects.update(**quiet_now())
    for user in (wakes, sleeps):
        hub.post("order", user, "sms")

    def wake():
        hub.api("PATCH", f"/users/{wakes['id']}/preferences", {"quiet_hours": None})

    assert hold_around(wake) == [("order", wakes["phone"])]
