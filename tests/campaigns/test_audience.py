from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import Q

from notifyhub.campaigns.audience import parse_audience
from notifyhub.campaigns.lists import add_to_list
from notifyhub.campaigns.locations import LocationReport, record_locations
from preferences.models import Recipient
from tests.campaigns.people import NOW, box, members, near, polygon, user, where, within

pytestmark = pytest.mark.django_db

ALL = set(range(24))
EVEN, THIRDS, NORTH = set(range(0, 24, 2)), set(range(0, 24, 3)), set(range(12, 20))
PRO = where("attributes.plan", "eq", "pro")
IN_NORTH = near(60, 10, 1000)
MIXED = {"list": "even", "exclude": PRO | IN_NORTH}


@pytest.fixture
def ids():
    made = [user(str(n), attributes={"plan": "pro"} if n in THIRDS else {}).pk for n in range(24)]
    add_to_list("even", [made[n] for n in EVEN])
    record_locations(LocationReport(made[n], 60 if n in NORTH else 0, 10, NOW) for n in range(20))
    return made


@pytest.mark.parametrize(
    ("audience", "expected"),
    [
        ({"all": True}, ALL),
        ({"list": "even"}, EVEN),
        ({"list": "even"} | PRO | IN_NORTH, EVEN & THIRDS & NORTH),
        ({"where": PRO["where"] + where("user_id", "in", [2, 3])["where"]}, {3}),
        (IN_NORTH | within(polygon(box(9, -1, 11, 1))), set()),
        ({"all": True, "exclude": {"list": "even"}}, ALL - EVEN),
        ({"exclude": IN_NORTH}, ALL - NORTH),
        ({"exclude": {"all": True}}, set()),
        (MIXED, EVEN - (THIRDS & NORTH)),
        ({"exclude": {"list": "even", "exclude": PRO}}, ALL - (EVEN - THIRDS)),
    ],
)
def test_parts_combine_and_pages_hold_each_user_once(ids, audience, expected):
    assert members(audience) == set(map(str, expected))
    recipients, paged = parse_audience(audience).recipients(NOW), [0]
    while page := recipients.filter(id__gt=paged[-1]).order_by("id")[:5]:
        paged += [recipient.pk for recipient in page]
    assert paged[1:] == [ids[n] for n in sorted(expected)]


@pytest.mark.parametrize("audience", [{"all": True}, {"list": "even"}, IN_NORTH, {"exclude": PRO}])
def test_erased_users_are_in_no_audience(ids, audience):
    before = members(audience)
    Recipient.objects.filter(external_id="14").update(external_id=None)
    assert before ^ members(audience) == {"14"}


def test_it_is_one_query_that_can_be_counted_sampled_and_embedded(ids, django_assert_num_queries):
    audience, expected = parse_audience(MIXED), {ids[n] for n in EVEN - (THIRDS & NORTH)}
    with django_assert_num_queries(1):
        recipients = audience.recipients(NOW)
        assert recipients.count() == len(expected)
    sample = {recipient.pk for recipient in recipients.order_by("?")[:3]}
    assert len(sample & expected) == 3
    outer = Recipient.objects.filter(id__in=recipients.filter(id__lte=ids[-1]).values("id"))
    assert {recipient.pk for recipient in outer} == expected
    select, params = recipients.values("id").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE chosen (id bigint) ON COMMIT DROP")
        cursor.execute(f"INSERT INTO chosen {select} RETURNING id", params)
        assert {row[0] for row in cursor} == expected


def test_a_page_reads_lists_and_positions_from_its_cursor_on(ids):
    page = parse_audience({"list": "even"} | IN_NORTH).recipients(NOW).filter(id__gt=ids[12])
    assert str(page.query).count(f"recipient_id > {ids[12]}") == 2


def test_a_bound_that_is_only_one_choice_does_not_narrow_the_list(ids):
    recipients = parse_audience({"list": "even"}).recipients(NOW)
    ends = recipients.filter(Q(id__gt=ids[21]) | Q(id__lt=ids[1]))
    assert {one.pk for one in ends} == {ids[0], ids[22]}
    assert {one.pk for one in recipients.exclude(id__gt=ids[1])} == {ids[0]}


@pytest.mark.parametrize(
    "area",
    [
        lambda **more: near(60, 10, 1000, **more),
        lambda **more: within(polygon(box(9, 59, 11, 61)), **more),
    ],
)
def test_kind_and_max_age_choose_the_position(area):
    fresh, stale, away = (user(name).pk for name in ("fresh", "stale", "away"))
    record_locations(
        [
            LocationReport(fresh, 60, 10, NOW - timedelta(hours=1)),
            LocationReport(stale, 60, 10, NOW - timedelta(hours=1, seconds=1)),
            LocationReport(away, 0, 0, NOW),
            LocationReport(away, 60, 10, NOW - timedelta(days=400), "home"),
        ]
    )
    assert members(area()) == {"fresh", "stale"}
    assert members(area(max_age="1h")) == {"fresh"}
    assert members(area(kind="home")) == {"away"}
    assert members(area(kind="home", max_age="7d")) == members(area(kind="work")) == set()


def test_postgresql_does_not_compile_queries_to_machine_code():
    with connection.cursor() as cursor:
        cursor.execute("SHOW jit")
        assert cursor.fetchone() == ("off",)
