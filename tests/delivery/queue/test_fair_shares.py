"""Producers share each claim equally."""

from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from notifyhub.core.ids import new_id
from notifyhub.delivery.models import Delivery, Lane
from notifyhub.delivery.queue import leases
from notifyhub.producers.keys import create_key
from tests.support.races import at_once

FLOOD, QUIET, THIRD = 1, 2, 3

pytestmark = pytest.mark.django_db(transaction=True)


def queue(producer, count, lane=Lane.ORDINARY, blocked_by="", age=0):
    due_at = timezone.now() - timedelta(seconds=age)
    fields = {"queue": "sms.high", "lane": lane, "blocked_by": blocked_by, "due_at": due_at}
    return Delivery.objects.bulk_create(
        Delivery(notification_id=new_id(), producer_id=producer, **fields) for _ in range(count)
    )


def claim(limit, ids=(), **rooms):
    claimed = leases.claim("sms.high", ids, limit, timezone.now(), rooms=rooms)
    return [delivery.producer_id for delivery in claimed]


def test_a_message_posted_behind_another_producers_flood_goes_in_the_first_batch(hub):
    for number in range(10):
        hub.post("order", channel="email", to={"email": f"flood{number}@example.com"})
    hub.key = create_key("billing")
    hub.post("order", channel="email", to={"email": "quiet@example.com"})

    claimed = leases.claim("email.high", [], 2, timezone.now())

    assert {d.address for d in claimed} == {"flood0@example.com", "quiet@example.com"}


@pytest.mark.parametrize("lane", [Lane.CRITICAL, Lane.ORDINARY])
def test_shares_are_equal_and_what_is_unused_goes_to_the_others(lane):
    queue(FLOOD, 40, lane, age=60)
    queue(QUIET, 5, lane)
    queue(THIRD, 4, lane)

    assert Counter(claim(12)) == {FLOOD: 4, QUIET: 4, THIRD: 4}
    assert Counter(claim(12)) == {FLOOD: 11, QUIET: 1}
    assert Counter(claim(12)) == {FLOOD: 12}


def test_critical_messages_come_before_any_producers_share_of_the_rest():
    queue(QUIET, 5, age=60)
    queue(FLOOD, 5, Lane.CRITICAL)

    assert claim(6) == [FLOOD] * 5 + [QUIET]


def test_claims_of_one_reach_every_producer():
    queue(FLOOD, 40, age=60)
    queue(QUIET, 40)

    assert {producer for _ in range(40) for producer in claim(1)} == {FLOOD, QUIET}


def test_a_producer_with_nothing_due_takes_no_share():
    queue(FLOOD, 20)
    queue(QUIET, 20, age=-60)

    assert claim(10) == [FLOOD] * 10


def test_a_flood_that_waits_for_its_provider_takes_only_its_share():
    queue(FLOOD, 40, Lane.BLOCKED, "twilio", age=60)
    queue(QUIET, 3)

    assert Counter(claim(6, twilio=100)) == {FLOOD: 3, QUIET: 3}


@pytest.mark.parametrize("lane", [Lane.BLOCKED_CRITICAL, Lane.BLOCKED])
def test_producers_share_a_providers_room(lane):
    queue(FLOOD, 40, lane, "twilio", age=60)
    queue(QUIET, 40, lane, "twilio")

    assert Counter(claim(30, twilio=4)) == {FLOOD: 2, QUIET: 2}


def test_a_task_that_names_a_flood_gets_it_no_larger_share():
    named = [delivery.id for delivery in queue(FLOOD, 20)]
    queue(QUIET, 3)

    assert Counter(claim(6, named)) == {FLOOD: 3, QUIET: 3}


def test_campaigns_have_a_share_of_their_own():
    queue(0, 40, age=60)
    queue(QUIET, 3)

    assert Counter(claim(6)) == {0: 3, QUIET: 3}


def test_producers_alternate_within_a_batch_since_its_first_get_a_providers_room():
    queue(FLOOD, 8, age=60)
    queue(QUIET, 2)

    assert Counter(claim(10)[:4]) == {FLOOD: 2, QUIET: 2}


def test_concurrent_claims_for_several_producers_take_everything_once():
    for producer, count in [(FLOOD, 40), (QUIET, 7), (THIRD, 1)]:
        queue(producer, count)

    claims = [*at_once(*[lambda: claim(9)] * 4), claim(48)]

    assert sum(map(len, claims)) == 48
    assert set(Delivery.objects.values_list("lease", flat=True)) == {1}


def test_a_claim_locks_only_the_rows_that_it_takes():
    for producer in (FLOOD, QUIET, THIRD):
        queue(producer, 30)

    claim(10)

    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM queue_delivery WHERE lease = 0 AND xmax <> 0")
        assert cursor.fetchone() == (0,)
