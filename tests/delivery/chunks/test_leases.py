"""A chunk's people get one message each, whatever happens to its worker."""

import pytest
from django.db import OperationalError, transaction
from django.utils import timezone

from notifyhub.delivery.chunks import ids
from notifyhub.delivery.chunks import leases as chunk_leases
from notifyhub.delivery.models import CapUse, Chunk, Delivery, Event, Notification, Run
from notifyhub.delivery.queue import leases, tick
from notifyhub.delivery.queue.claims import Claims
from notifyhub.delivery.queue.reopening import reopen
from notifyhub.delivery.send import record
from notifyhub.delivery.send.prepare import prepare
from notifyhub.providers.capacity import Capacity
from notifyhub.providers.outcomes import Outcome, Result
from notifyhub.warehouse.models import JournalEntry
from tests.callbacks.conftest import endpoint, endpoints  # noqa: F401
from tests.callbacks.endpoints import logged, subscribe
from tests.campaigns.desk import quiet_now
from tests.support.races import at_once


class Worker:
    """The send loop's steps, taken one at a time. It sends nothing."""

    def __init__(self, channel="push"):
        now = timezone.now()
        capacity = Capacity(channel, {}, 500, now, urgent=False)
        self.claimed = Claims(f"{channel}.bulk").next(capacity, now)
        self.prepared = prepare(self.claimed, capacity, 1, now)

    def start(self):
        attempts, changes = self.prepared.attempts, self.prepared.changes
        started = chunk_leases.start(self.claimed[0].plan, attempts, changes, (), timezone.now())
        for attempt in attempts if started else ():
            attempt.job.delivery.attempts += 1
        return started

    def accepted(self, part=slice(None)):
        outcome = Outcome(Result.ACCEPTED, message_id="theirs")
        return record.conclude([(a, outcome) for a in self.prepared.attempts[part]], timezone.now())


def released(desk, people, **fields):
    made = desk.people(people)
    campaign = desk.launch(**fields)
    desk.release()
    return campaign, made


def reopen_for(person):
    with transaction.atomic():
        reopen([ids.notification_id(Run.objects.get().first_id, person.pk)])


def test_messages_that_go_at_once_never_enter_the_queue(desk):
    campaign, _ = released(desk, 5)
    desk.work()

    assert desk.counts(campaign) == {"sent": 5}
    assert [rows.count() for rows in (Chunk.objects, Delivery.objects, Notification.history)] == [
        0
    ] * 3
    journaled = [id for entry in JournalEntry.objects.all() for id in entry.event_ids]
    assert sorted(journaled) == sorted(Event.history.values_list("id", flat=True))
    assert len(journaled) == 5


def test_only_holds_and_retries_enter_the_queue(desk, hub):
    desk.people(1, **quiet_now())
    gone, unlucky, _ = desk.people(3)
    hub.sandbox.fail("sendgrid", to=unlucky.email, status=503)
    hub.api("PATCH", f"/users/{gone.external_id}/preferences", {"unsubscribed": True})
    campaign = desk.launch(type="letter")
    desk.step()

    assert sorted(Delivery.objects.values_list("reason", flat=True)) == ["quiet_hours", "retry"]
    assert desk.counts(campaign) == {"scheduled": 2, "skipped": 1, "sent": 1}


def test_workers_that_claim_at_once_share_a_chunk_without_overlap(desk):
    _, people = released(desk, 40)

    def claim_all():
        taken = []
        while len(Chunk.objects.filter(state="released")):
            chunk = chunk_leases.claim("push.bulk", 3, timezone.now(), {})
            taken += chunk.recipients if chunk else []
        return taken

    first, second = at_once(claim_all, claim_all)
    assert sorted(first + second) == [person.pk for person in people]


def test_a_worker_that_lost_its_lease_before_starting_sends_nothing(desk, hub):
    campaign, _ = released(desk, 3)
    slow = Worker()
    hub.hurry()
    tick.tick()

    assert not slow.start()
    desk.work()
    assert (list(desk.received().values()), desk.counts(campaign)) == ([1] * 3, {"sent": 3})


def test_a_worker_that_dies_while_sending_leaves_unknown_only_what_it_had_not_recorded(desk, hub):
    campaign, people = released(desk, 3, type="letter")
    worker = Worker("email")
    worker.start()
    record.record(worker.accepted(slice(1)), timezone.now())
    assert desk.counts(campaign) == {"sent": 1, "sending": 2}

    hub.hurry()
    tick.tick()

    assert desk.counts(campaign) == {"sent": 1, "unknown": 2}
    lost = Delivery.objects.order_by("id").values_list("address", "provider", "attempts")
    assert list(lost) == [(person.email, "sendgrid", 1) for person in people[1:]]
    record.record(worker.accepted(slice(1, None)), timezone.now())  # it was only frozen
    assert desk.counts(campaign) == {"sent": 3}


def test_a_lost_push_is_sent_again_to_its_own_device(desk, hub):
    campaign, [person] = released(desk, 1)
    Worker().start()
    hub.hurry()
    tick.tick()
    desk.work()

    assert desk.received() == {person.devices.get().token: 1}
    assert (Delivery.objects.get().attempts, desk.counts(campaign)) == (2, {"sent": 1})


@pytest.mark.parametrize("part", [slice(2), slice(None)])
def test_outcomes_that_are_recorded_twice_count_once(desk, part):
    campaign, _ = released(desk, 3)
    worker = Worker()
    worker.start()
    changes = worker.accepted(part)
    for _ in range(2):
        record.record(changes, timezone.now())

    assert desk.counts(campaign)["sent"] == Event.history.count() == len(changes)
    assert Delivery.history.count() == len(changes)


def test_a_receipt_may_come_before_the_outcome_is_recorded(desk, hub, monkeypatch):
    campaign, _ = released(desk, 3, type="letter")
    real = record.record

    def after_receipts(changes, now):
        ids = [change.delivery.id for change in changes]
        waiting = Delivery.history.filter(id__in=ids, status="delivered")
        hub.receipts(until=lambda: waiting.count() == len(ids))
        real(changes, now)

    monkeypatch.setattr(record, "record", after_receipts)
    desk.work()

    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("finished", {"delivered": 3})
    assert Event.history.filter(kind="attempt").count() == 3


def test_a_receipt_after_the_compact_record_tells_the_whole_story(desk, hub):
    campaign, _ = released(desk, 1, type="letter")
    desk.work()
    hub.receipts(until=lambda: desk.counts(campaign) == {"delivered": 1})
    hub.archive()

    [delivery] = hub.deliveries({"id": Delivery.history.get().notification_id})
    assert [event["kind"] for event in delivery["events"]][:2] == ["attempt", "receipt"]
    assert not Delivery.objects.exists()


def test_taking_a_person_out_of_a_claimed_chunk_ends_its_lease(desk):
    campaign, people = released(desk, 3)
    worker = Worker()
    reopen_for(people[1])

    assert not worker.start()
    desk.work()
    assert (list(desk.received().values()), desk.counts(campaign)) == ([1] * 3, {"sent": 3})


def test_a_stale_release_leaves_another_workers_lease_alone(desk):
    _, [person] = released(desk, 1)
    worker = Worker()
    reopen_for(person)
    leases.claim("push.bulk", [], 1, timezone.now())

    record.record([leases.release(delivery) for delivery in worker.claimed], timezone.now())

    assert Delivery.objects.get().status == "sending"


@pytest.mark.parametrize("committed", [False, True])
def test_a_start_whose_fate_is_unknown_sends_each_message_once(desk, monkeypatch, committed):
    desk.people(1, **quiet_now())
    campaign, _ = released(desk, 3, type="letter")
    real = chunk_leases.start

    def fail_once(*arguments):
        monkeypatch.setattr(chunk_leases, "start", real)
        if committed:
            real(*arguments)
        raise OperationalError

    monkeypatch.setattr(chunk_leases, "start", fail_once)
    desk.work()

    assert list(desk.received().values()) == [1] * 3
    assert desk.counts(campaign) == {"sent": 3, "scheduled": 1}


def test_a_refused_message_gives_back_its_use_of_a_cap(desk, hub):
    hub.catalog({"caps": [{"kind": "marketing", "limit": 1, "per": "24h"}]})
    campaign, [refused, reached] = released(desk, 2)
    hub.sandbox.fail("apns", to=refused.devices.get().token, error="PayloadTooLarge")
    desk.work()

    assert desk.counts(campaign) == {"failed": 1, "sent": 1}
    assert CapUse.objects.get().recipient == reached


def test_subscribers_hear_of_compact_records(desk, hub, endpoint):  # noqa: F811
    webhook = subscribe(hub, endpoint.url)
    _, [person] = released(desk, 1, type="letter")
    desk.work()

    [event] = logged(hub, webhook)
    expected = {"user_id": person.external_id, "address": person.email, "status": "sent"}
    assert expected.items() <= event["data"].items()


def test_a_lease_that_is_ended_gives_back_its_uses_of_a_cap(desk, hub):
    hub.catalog({"caps": [{"kind": "marketing", "limit": 1, "per": "24h"}]})
    _, people = released(desk, 3)
    Worker()
    assert CapUse.objects.count() == 3

    reopen_for(people[1])

    assert not CapUse.objects.exists()
