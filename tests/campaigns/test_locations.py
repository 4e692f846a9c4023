import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from notifyhub.campaigns.erasure import forget
from notifyhub.campaigns.lists import add_to_list, lists_of
from notifyhub.campaigns.locations import (
    InvalidLocation,
    LocationReport,
    locations_of,
    record_locations,
)
from notifyhub.campaigns.models import Location
from preferences.models import Recipient
from tests.campaigns.people import NOW, members, near, user
from tests.support.waiting import wait_for

pytestmark = pytest.mark.django_db


def report(recipient, minute, kind="last"):
    return LocationReport(recipient.pk, minute, 0, NOW + timedelta(minutes=minute), kind)


def on_own_connection(function, *args):
    try:
        return function(*args)
    finally:
        connection.close()


def test_each_kind_keeps_its_newest_report(django_assert_num_queries):
    ana = user("ana")
    with django_assert_num_queries(1):
        batch = [report(ana, 2), report(ana, 5), report(ana, 3), report(ana, 1, "home")]
        assert record_locations(batch) == 2
    assert record_locations([report(ana, 4)]) == record_locations([]) == 0
    assert locations_of(ana) == [
        {"kind": "home", "lat": 1, "lon": 0, "at": NOW + timedelta(minutes=1)},
        {"kind": "last", "lat": 5, "lon": 0, "at": NOW + timedelta(minutes=5)},
    ]


def test_a_user_who_moves_is_found_only_at_the_new_place():
    ana = user("ana")
    record_locations([report(ana, 1)])
    record_locations([report(ana, 2)])
    assert (members(near(1, 0, 100)), members(near(2, 0, 100))) == (set(), {"ana"})


def test_a_report_with_the_same_time_corrects_the_position():
    ana = user("ana")
    record_locations([LocationReport(ana.pk, 1, 0, NOW)])
    record_locations([LocationReport(ana.pk, 3, 0, NOW), LocationReport(ana.pk, 2, 0, NOW)])
    assert Location.objects.get().lat == 2


def test_a_clock_may_be_a_little_fast_but_no_more():
    ana = user("ana")
    soon = timezone.now() + timedelta(minutes=4)
    assert record_locations([LocationReport(ana.pk, 0, 0, soon)]) == 1
    with pytest.raises(InvalidLocation, match="at: This time is more than 5m in the future"):
        LocationReport(ana.pk, 0, 0, soon + timedelta(minutes=2))


@pytest.mark.parametrize("at", ["2025-01-01T00:00", "0001-01-01T00:00+10:00"])
def test_a_bad_report_names_each_field(at):
    with pytest.raises(InvalidLocation) as raised:
        LocationReport(1, float("nan"), 181, datetime.fromisoformat(at), "gym")
    assert set(raised.value.errors) == {"lat", "lon", "at", "kind"}


@pytest.mark.django_db(transaction=True)
def test_concurrent_batches_keep_the_newest_and_do_not_deadlock():
    rng = random.Random(1)
    users = Recipient.objects.bulk_create(Recipient(external_id=str(n)) for n in range(500))
    batches = [
        [report(one, minute) for one in rng.sample(users, len(users))]
        for minute in rng.sample(range(24), 24)
    ]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda batch: on_own_connection(record_locations, batch), batches))
    assert list(Location.objects.values_list("lat", flat=True)) == [23] * 500


def test_forgetting_one_user_leaves_the_others():
    ana, bo = user("ana"), user("bo")
    add_to_list("beta", [ana.pk, bo.pk])
    record_locations([report(ana, 1), report(ana, 1, "work"), report(bo, 1)])
    forget(ana)
    assert (locations_of(ana), lists_of(ana)) == ([], [])
    assert (len(locations_of(bo)), lists_of(bo)) == (1, ["beta"])


@pytest.mark.django_db(transaction=True)
def test_a_report_or_import_that_races_erasure_leaves_nothing():
    def both_wait():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0] == 2

    ana = user("ana")
    with ThreadPoolExecutor(2) as pool, transaction.atomic():
        forget(ana)
        reported = pool.submit(on_own_connection, record_locations, [report(ana, 1)])
        imported = pool.submit(on_own_connection, add_to_list, "beta", [ana.pk])
        wait_for(both_wait)
        Recipient.objects.update(external_id=None)
    assert (reported.result(), imported.result()) == (0, 0)
    assert (locations_of(ana), lists_of(ana)) == ([], [])
