"""Erasure reaches messages that have left the queue, and those that were never in it."""

import pytest

from notifyhub.delivery.chunks import leases
from notifyhub.delivery.models import Chunk, Delivery, Notification
from notifyhub.privacy import batches, erasure, legacy_addresses
from notifyhub.privacy import history as messages
from notifyhub.privacy.models import ErasedAddress, Erasure, LegacyAddress
from preferences.models import Recipient
from tests.campaigns.desk import Desk
from tests.privacy.conftest import (
    EMAIL,
    PHONE,
    erase,
    leave_in_flight,
    move_to,
    sweep_after,
    traces,
)
from tests.privacy.test_erasure import DATA, erase_elsewhere


@pytest.fixture
def desk(hub):
    return Desk(hub)


def test_a_compact_record_loses_its_address_and_keeps_its_outcome(hub, desk, person):
    [other] = desk.people(1)
    campaign = desk.launch(type="letter")
    desk.work()
    assert traces() >= {"log_delivery.address"}

    erase(hub, person)
    hub.archive()
    assert traces() == set()
    assert {*Delivery.history.values_list("address", "status")} == {
        ("", "sent"),
        (other.email, "sent"),
    }
    assert desk.counts(campaign) == {"sent": 2}


def test_an_address_that_only_a_compact_record_remembers_is_theirs(hub, desk, person):
    desk.launch(type="letter")
    desk.work()
    Recipient.objects.update(email="new@example.com")  # as 0.1.0 did, with no record of the change
    hub.send("order", None, "email", data=DATA, to={"email": EMAIL})

    erase(hub, person)
    assert traces() == set()


@pytest.mark.parametrize("is_in_flight", [False, True])
def test_an_earlier_owners_campaign_loses_the_address(hub, desk, monkeypatch, is_in_flight):
    earlier = hub.user(email=EMAIL)
    desk.people(1)
    if is_in_flight:
        leave_in_flight(desk, monkeypatch, type="letter")
    else:
        desk.launch(type="letter")
        desk.work()
    hub.user(earlier["id"], email="moved@example.com")

    erase(hub, hub.user(email=EMAIL))
    assert traces() == set()


def test_someone_who_waits_in_a_chunk_is_cancelled(hub, desk, person):
    [other] = desk.people(1)
    campaign = desk.launch(type="letter")
    desk.release()
    assert Chunk.objects.get().size == 2

    erase(hub, person)
    desk.work()
    assert desk.received() == {other.email: 1}
    assert [*Delivery.history.filter(status="skipped").values_list("reason")] == [("cancelled",)]
    assert desk.counts(campaign) == {"sent": 1, "skipped": 1}


@pytest.mark.parametrize("started", [False, True])
def test_a_worker_with_their_chunk_writes_no_address_after_the_erasure(
    hub, desk, person, monkeypatch, started
):
    [other] = desk.people(1)
    start, left = leases.start, []

    def start_around_erasure(*arguments):
        monkeypatch.setattr(leases, "start", start)
        early = start(*arguments) if started else None
        erase_elsewhere(person)
        left.append(traces())
        return early or start(*arguments)

    monkeypatch.setattr(leases, "start", start_around_erasure)
    campaign = desk.launch(type="letter")
    desk.work()

    assert left == [traces()] == [set()]
    assert desk.received()[other.email] == 1
    assert desk.counts(campaign) == ({"sent": 2} if started else {"sent": 1, "skipped": 1})


def test_messages_that_the_archiver_takes_half_way_are_still_emptied(hub, person, monkeypatch):
    hub.send("order", person, "email", data=DATA)
    cancel, anonymise = messages.cancel, messages.maintenance.anonymise
    monkeypatch.setattr(messages, "cancel", lambda *given: (cancel(*given), hub.archive()))
    monkeypatch.setattr(
        messages.maintenance, "anonymise", lambda ids: (anonymise(ids), hub.archive())
    )
    erase(hub, person)
    assert traces() == set()


def test_a_later_pass_leaves_emptied_messages_in_the_log(hub, desk, person, history):
    desk.launch(type="letter")
    desk.work()
    erase(hub, person)
    move_to("log", hub)
    assert not Notification.objects.exists()

    sweep_after(minutes=2)
    assert not Notification.objects.exists()


def test_the_sweep_finishes_a_history_that_is_too_long_for_the_request(hub, person, monkeypatch):
    for _ in range(5):
        hub.send("order", person, "email", data=DATA)
    hub.archive()
    monkeypatch.setattr(batches, "BATCH", 2)
    monkeypatch.setattr(erasure, "IN_REQUEST", 0)

    erase(hub, person)
    left = [Notification.history.filter(data=DATA).count()]
    for _ in "ab":
        erasure.sweep(0)
        left.append(Notification.history.filter(data=DATA).count())
    assert left == [3, 1, 0]
    assert (Erasure.objects.get().reached, traces()) == (None, set())


@pytest.mark.parametrize("is_listed", [True, False])
def test_an_address_with_no_delivery_is_found_in_the_legacy_table(
    hub, person, monkeypatch, is_listed
):
    monkeypatch.setattr(legacy_addresses, "BATCH", 1)
    for phone in ("+12025550100", PHONE):
        hub.send("order", None, "email", to={"email": "desk@example.com", "phone": phone})
    move_to("legacy", hub)
    if is_listed:
        sweep_after()

    erase(hub, person)
    assert traces() == (set() if is_listed else {"legacy_notification.to"})
    sweep_after(days=31)
    assert traces() == set()
    assert (
        Notification.history.exclude(to=None).get().id
        == LegacyAddress.objects.get().notification_id
    )
    assert not ErasedAddress.objects.exists()
