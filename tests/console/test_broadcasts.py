import pytest

from notifyhub.console.models import AuditEntry
from tests.broadcasts.desk import BroadcastDesk, soon
from tests.console.conftest import words

LIST = "/admin/delivery/broadcast/"
NOTIFICATIONS = "/admin/delivery/notification/"


@pytest.fixture
def desk(hub):
    return BroadcastDesk(hub)


def test_support_finds_a_broadcast_by_its_id_key_or_list(desk, hub, member):
    [person] = desk.followers(1)
    first = desk.broadcast(idempotency_key="comment-1")["id"]
    second = desk.broadcast(user_ids=[person.external_id], send_at=soon(hours=1))["id"]
    hub.drain()
    support = member("Support")
    assert support.listed(LIST) == [second, first]
    shown = support.text(LIST)
    assert "comment - 1 scheduled" in shown
    assert "comment doc:7 1 finished comment-1 shop" in shown
    for text in (first, "comment-1", " doc:7 "):
        assert support.listed(LIST, q=text) == [first]
    assert support.listed(LIST, q="doc") == []
    assert support.get(LIST, {"q": "a\0"}).status_code < 500
    assert member("Marketing").get(LIST).status_code == 403


def test_a_broadcasts_page_and_its_notifications_lead_to_each_other(desk, hub, member):
    author, reader, _ = desk.followers(3, "<b>doc</b>")
    desk.broadcast(user_ids=[author.external_id])
    posted = desk.broadcast(list="<b>doc</b>", actor=author.external_id, data={"text": "<i>x"})
    hub.drain()
    support, page = member("Support"), f"{LIST}{posted['id']}/change/"
    response = support.get(page)
    for said in (
        "2 people in the list “<b>doc</b>”",
        "2 of 2 messages",
        "<i>x",
        author.external_id,
    ):
        assert said in words(response)
    assert "<b>doc" not in response.text
    assert f"{NOTIFICATIONS}?run__broadcast={posted['id']}" in response.text
    theirs = support.listed(NOTIFICATIONS, run__broadcast=posted["id"])
    assert (len(theirs), theirs[-1]) == (2, desk.trace(reader)["id"])
    assert support.get(NOTIFICATIONS, {"run__broadcast": "x"}).status_code == 302
    assert f'href="{page}"' in support.get(f"{NOTIFICATIONS}{theirs[0]}/change/").text

    for_ops = member("Ops").text(page)
    assert "2 of 2 messages" in for_ops
    assert "<i>x" not in for_ops
    assert author.external_id not in for_ops


def test_a_cancel_is_confirmed_and_audited(desk, hub, member, log_in):
    [person] = desk.followers(1)
    posted = desk.broadcast()
    ops, page = member("Ops"), f"{LIST}{posted['id']}/cancel/"
    assert log_in("view_broadcast").post(page, {"confirmed": "yes"}).status_code == 403
    assert "Cancel this broadcast of comment?" in ops.text(page)
    assert desk.get(posted)["status"] == "running"
    for _ in range(2):
        assert "By staff:ops." in words(ops.post(page, {"confirmed": "yes"}, follow=True))
    hub.drain()
    assert desk.standing(person) == [("push", "skipped", "cancelled")]
    entry = AuditEntry.objects.get(action="cancelled broadcast")
    assert (entry.actor, entry.object_id) == ("ops", posted["id"])


def test_the_main_search_box_finds_a_broadcast_even_if_it_reached_nobody(desk, member):
    [author] = desk.followers(1)
    posted = desk.broadcast(idempotency_key="comment-81", actor=author.external_id)
    response = member("Support").get(f"{NOTIFICATIONS}search/", {"q": "comment-81"})
    assert f'href="{LIST}{posted["id"]}/change/"' in response.text
    assert "comment doc:7 0 idempotency key" in words(response)
    assert "Nothing matches" not in words(response)
