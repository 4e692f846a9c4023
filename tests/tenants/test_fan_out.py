"""A tenant's broadcasts and campaigns, whose people wait in chunks and have no rows."""

import pytest

from notifyhub.delivery.models import Chunk
from notifyhub.delivery.operations import pauses
from tests.broadcasts.desk import BroadcastDesk, later, soon
from tests.campaigns.desk import Desk
from tests.tenants.conftest import choose, said

NO_PUSH, PUSH = ({"categories": {"offers": {"push": wanted}}} for wanted in (False, True))


@pytest.fixture
def desk(hub, monkeypatch):
    monkeypatch.setattr("notifyhub.broadcasts.expansion.CHUNK", 2)
    monkeypatch.setattr("notifyhub.broadcasts.expansion.STRETCH", 4)
    for tenant in ("acme", "globex"):
        hub.tenant(tenant)
    return BroadcastDesk(hub)


@pytest.fixture(params=["broadcast", "campaign"])
def start(request, desk):
    def started(tenant):
        if request.param == "broadcast":
            desk.broadcast("news", tenant=tenant)
        else:
            draft = Desk.post(desk, tenant=tenant).json()
            assert Desk.ask(desk, draft, "launch").status_code == 200
            desk.release()

    return started


def work(desk):
    desk.work()
    Desk.work(desk)


def as_user(person):
    return {"id": person.external_id}


def test_each_persons_trace_says_whose_choice_decided(hub, desk, start):
    hub.tenant("acme", preferences=NO_PUSH)
    people = silent, willing, unwilling = desk.followers(3)
    choose(hub, as_user(willing), "acme", PUSH)
    choose(hub, as_user(unwilling), "acme", PUSH)
    choose(hub, as_user(unwilling), None, NO_PUSH)

    start("acme")
    work(desk)
    hub.archive()

    assert desk.reached(willing)
    words = {person: said(desk.trace(person)["deliveries"][0]) for person in people}
    assert "The default of the tenant acme decided." in words[silent]
    assert "own choice in acme decided. It overrules" in words[willing]
    assert "The person's own choice decided." in words[unwilling]


def test_ending_a_pause_in_the_tenant_frees_that_persons_message(hub, desk, start):
    away, other = desk.followers(2)
    choose(hub, as_user(away), "acme", {"paused_until": soon(hours=1)})
    start("acme")
    work(desk)
    assert desk.reached(other)

    choose(hub, as_user(away), "acme", {"paused_until": None})
    work(desk)

    assert desk.reached(away, other)


def test_an_operators_pause_holds_one_tenants_people_and_no_others(hub, desk, start):
    desk.followers(9)
    pauses.pause("tenant", "acme", "sam")
    start("acme")
    start("globex")
    work(desk)
    assert [*desk.received().values()] == [1] * 9

    pauses.resume("tenant", "acme")
    work(desk)

    assert [*desk.received().values()] == [2] * 9


def test_nobody_who_waits_is_reached_once_it_is_deleted_even_in_the_next(hub, desk, start):
    people = desk.followers(9)
    start("acme")
    start("globex")

    hub.api("DELETE", "/tenants/acme")
    hub.tenant("acme")
    with later(minutes=1):
        work(desk)

    assert desk.reached(*people)
    assert not Chunk.objects.exists()
    listed = hub.api("GET", "/notifications?tenant=acme").json()["results"]
    assert {each["deliveries"][0]["reason"] for each in listed} == {"cancelled"}


def test_the_export_names_the_tenant_and_an_erasure_stops_only_that_person(hub, desk, start):
    erased, other = desk.followers(2)
    start("acme")

    export = hub.api("GET", f"/users/{erased.external_id}/export").json()
    hub.api("DELETE", f"/users/{erased.external_id}")
    work(desk)

    assert [each["tenant"] for each in export["notifications"]] == ["acme"]
    assert desk.reached(other)
