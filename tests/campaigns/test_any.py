import pytest

from notifyhub.campaigns import expansion
from notifyhub.campaigns.lists import add_to_list
from notifyhub.delivery.models import Run
from tests.campaigns.people import members, near, place_users, user, where

PRO = where("attributes.plan", "eq", "pro")
BETA = {"list": "beta"}


@pytest.mark.parametrize(
    ("audience", "expected"),
    [
        ({"any": [PRO, BETA]}, "pro beta both"),
        ({"any": [PRO, near(60, 10, 500)]}, "pro both north"),
        ({"any": [PRO, where("user_id", "eq", "plain")]} | BETA, "both"),
        ({"any": [PRO | {"exclude": BETA}, BETA | {"exclude": PRO}]}, "pro beta"),
        ({"exclude": {"any": [PRO, BETA]}}, "plain north"),
        ({"any": [{"any": [{"any": [PRO]}]}]}, "pro both"),
    ],
)
def test_any_holds_whoever_is_in_one_of_its_audiences(db, audience, expected):
    user("pro", attributes={"plan": "pro"})
    add_to_list("beta", [user("beta").pk, user("both", attributes={"plan": "pro"}).pk])
    user("plain")
    place_users({"north": (60, 10)})

    assert members(audience) == set(expected.split())


def test_one_who_is_in_several_is_counted_and_sent_to_once(desk):
    people = desk.people(3, attributes={"tags": ["vip"]}) + desk.people(3)
    add_to_list("beta", [each.pk for each in people[1:5]])
    vip = where("attributes.tags", "contains", "vip")
    campaign = desk.draft(type="letter", audience={"any": [vip, BETA]})
    assert desk.do(campaign, "forecast")["audience"] == 5
    assert desk.hub.api("DELETE", "/lists/beta").status_code == 409

    desk.do(campaign, "launch")
    while expansion.expand(Run.objects.get(), size=2):
        pass
    desk.work()

    assert desk.received() == {each.email: 1 for each in people[:5]}
