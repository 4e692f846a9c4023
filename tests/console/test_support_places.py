"""Support's pages for messages that are archived, compact, or still in a chunk."""

import pytest
from django.core.management import call_command

from notifyhub.delivery.models import Delivery, Notification
from tests.campaigns.desk import Desk
from tests.console.conftest import words
from tests.console.test_support import LIST, SEARCH, YES, person, resend
from tests.support.hub import everywhere
from tests.support.places import move

pytestmark = pytest.mark.usefixtures("workers")


@pytest.fixture
def workers(hub, monkeypatch):
    monkeypatch.setattr("notifyhub.delivery.history.lookups.await_outcome", lambda *_: hub.drain())


@pytest.mark.parametrize("place", ["log", "legacy"])
def test_an_archived_message_is_found_shown_and_resent(hub, staff, capsys, place):
    hub.catalog(shipped=everywhere("orders", channels=["email"], searchable=["order"]))
    ada = hub.user("ada", email="Ada@example.com")
    data = {"text": "parcel", "order": "A-77"}
    order = hub.post("shipped", ada, data=data, idempotency_key="key one")
    direct = hub.post("shipped", to={"email": "ada@example.com"})
    hub.drain()
    delivery, page = hub.delivery(order), f"{LIST}{order['id']}/change/"
    before = staff.text(page), staff.text(person(ada))
    move(hub, place)

    assert not Notification.objects.exists()
    assert (staff.text(page), staff.text(person(ada))) == before
    for text in (order["id"], delivery["id"], delivery["message_id"], "key one", "a77"):
        assert staff.get(SEARCH, {"q": text}).url == page
    assert staff.listed(LIST, q="ada@example.com") == [direct["id"], order["id"]]
    assert staff.listed(LIST, type="shipped") == [direct["id"], order["id"]]
    call_command("trace", "key one")
    assert "sendgrid accepted it" in capsys.readouterr().out

    assert f"Resend of {order['id']}" in resend(staff, order, "email")
    assert "Resent by staff:sam" in staff.text(page)
    assert [each.subject for each in hub.sandbox.messages()].count("About parcel") == 2


def test_a_campaigns_message_is_found_while_pending_and_once_compact(hub, staff, capsys):
    desk = Desk(hub)
    _, ada = desk.people(2)
    desk.launch(type="letter", data={"text": "spring"})
    desk.release()
    theirs, other = staff.listed(LIST)
    page, delivery = f"{LIST}{theirs}/change/", hub.delivery({"id": theirs})

    for shown in ("Waiting for a worker", "Sent at"):
        assert not Notification.history.exists()
        assert shown in staff.text(page)
        timeline = staff.text(person({"id": ada.external_id}))
        assert shown in timeline
        assert "About spring" in timeline
        for text in (theirs, delivery["id"]):
            assert staff.get(SEARCH, {"q": text}).url == page
        assert staff.listed(LIST, q=ada.email) == staff.listed(LIST, recipient=ada.pk) == [theirs]
        assert staff.listed(LIST, type="letter") == [theirs, other]
        assert staff.listed(LIST, q=ada.email, type="news") == []
        call_command("trace", ada.external_id)
        assert theirs in capsys.readouterr().out
        desk.work()

    assert staff.get(SEARCH, {"q": Delivery.history.get(id=delivery["id"]).message_id}).url == page


def test_a_pending_message_is_not_resent_and_can_be_cancelled(hub, staff):
    desk = Desk(hub)
    desk.people(1)
    campaign = desk.launch(type="offer")
    desk.release()
    [id] = staff.listed(LIST)

    assert "SMS queued It will be skipped, unless" in staff.text(f"{LIST}{id}/change/")
    assert "still on its way" in resend(staff, {"id": id}, "email")
    assert "will not be sent" in staff.text(f"{LIST}{id}/cancel/")
    assert "stopped." in words(staff.post(f"{LIST}{id}/cancel/", YES, follow=True))

    desk.work()
    assert (desk.counts(campaign), desk.received()) == ({"skipped": 3}, {})
