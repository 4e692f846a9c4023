"""A person has an inbox in each tenant, and one for messages that have none."""

from functools import partial

import pytest
from django.core import signing
from django.db import connection
from django.test.utils import CaptureQueriesContext

from notifyhub.inbox import deleting, writing
from notifyhub.inbox.models import Inbox, Message, TenantInbox
from tests.support.hub import everywhere
from tests.support.races import at_once

PLACES = (None, "acme", "globex")


def tell(hub, user, tenant, text=None, type="note", **fields):
    """Returns the delivery, whose id is the message's."""
    return hub.send(type, user, tenant=tenant, data={"text": text or f"in {tenant}"}, **fields)


def everything(hub, user):
    return [hub.bodies(user, tenant=tenant) for tenant in PLACES]


@pytest.fixture
def user(hub):
    hub.tenant("acme")
    hub.tenant("globex")
    return hub.user()


def test_each_inbox_has_its_own_messages_count_and_numbers(hub, user):
    for tenant in ("acme", None, "acme", "globex", "acme", "globex"):
        hub.post("note", user, tenant=tenant, data={"text": f"in {tenant}"})
    hub.post("note", hub.user(), tenant="acme")
    hub.drain()

    for count, tenant in enumerate((None, "globex", "acme"), 1):
        inbox = hub.inbox(user, tenant=tenant)
        assert (inbox["unread_count"], inbox["seq"]) == (count, count)
        assert [(each["seq"], each["body"]) for each in reversed(inbox["results"])] == [
            (seq, f"in {tenant}") for seq in range(1, count + 1)
        ]


@pytest.mark.parametrize("own", [None, "acme"])
def test_a_token_marks_only_its_own_inbox(hub, user, own):
    sent = {tenant: tell(hub, user, tenant) for tenant in PLACES}
    others = [tenant for tenant in PLACES if tenant != own]
    before = [hub.inbox(user, tenant=tenant) for tenant in others]
    post = partial(hub.api, "POST", key=hub.token(user, tenant=own)["token"])

    assert post("/me/inbox/read").json() == {"unread_count": 0}
    for mark in writing.Mark:
        answers = {t: post(f"/me/inbox/{sent[t]['id']}/{mark}").status_code for t in PLACES}
        assert answers == dict.fromkeys(others, 404) | {own: 200}

    assert [hub.inbox(user, tenant=tenant) for tenant in others] == before
    assert hub.bodies(user, tenant=own, archived="true") == [f"in {own}"]
    assert [hub.bodies(user, tenant=tenant, archived="true") for tenant in others] == [[], []]


def test_a_token_may_name_both_a_tenant_and_an_app(hub, user):
    tell(hub, user, "acme", "for all")
    tell(hub, user, "acme", "for riders", type="ride")
    tell(hub, user, "globex", type="ride")

    assert hub.bodies(user, "rider", tenant="acme") == ["for riders", "for all"]
    assert hub.bodies(user, "driver", tenant="acme") == ["for all"]


def test_a_token_needs_a_tenant_that_exists(hub, user):
    refusals = [hub.token(user, tenant=tenant) for tenant in ("nobody", "", ["acme"], "a\0")]

    assert [each["code"] for each in refusals] == ["unknown_tenant", *["invalid"] * 3]
    assert not TenantInbox.objects.exists()
    hub.tenant("7")
    assert hub.token(user, tenant=7)["inbox_id"] == hub.token(user, "rider", "7")["inbox_id"]
    assert len({hub.token(user, tenant=tenant)["inbox_id"] for tenant in PLACES}) == 3


def test_a_token_of_the_first_release_reaches_the_messages_without_a_tenant(hub, user):
    for tenant in PLACES:
        tell(hub, user, tenant)
    token = signing.dumps([TenantInbox.objects.first().recipient_id, ""], salt="user-token")

    (message,) = hub.api("GET", "/me/inbox", key=token).json()["results"]

    assert message["body"] == "in None"


def test_first_tokens_that_are_asked_for_together_share_an_inbox(hub, user):
    at_once(*[partial(hub.token, user, tenant="acme")] * 4)

    assert TenantInbox.objects.count() == 1


def test_a_collapse_key_and_a_cancel_withdraw_only_in_their_own_inbox(hub, user):
    hub.catalog(status=everywhere("orders", channels=["in_app"], collapse_key="status"))
    for tenant in PLACES:
        tell(hub, user, tenant, "old", type="status")

    newer = hub.post("status", user, tenant="acme", data={"text": "new"})
    hub.drain()
    assert everything(hub, user) == [["old"], ["new"], ["old"]]
    tell(hub, user, None, "new", type="status")
    assert everything(hub, user) == [["new"], ["new"], ["old"]]
    hub.api("POST", f"/notifications/{newer['id']}/cancel")
    assert everything(hub, user) == [["new"], [], ["old"]]
    assert hub.inbox(user, tenant="globex")["seq"] == 1


def test_tenants_cost_a_batch_one_query_and_others_none(hub, user):
    def queries(*tenants):
        for tenant in tenants:
            hub.post("note", hub.user(), tenant=tenant)
        with CaptureQueriesContext(connection) as captured:
            hub.drain()
        return len([query for query in captured if "inbox_tenantinbox" in query["sql"]])

    assert (queries(None, None), queries(*PLACES * 3)) == (0, 1)


def test_the_export_has_every_inbox_and_erasure_deletes_them(hub, user, monkeypatch):
    monkeypatch.setattr(writing, "BATCH", 1)
    other = hub.user()
    tell(hub, other, "acme")
    for tenant in PLACES * 2:
        tell(hub, user, tenant)

    exported = hub.api("GET", f"/users/{user['id']}/export").json()["inbox"]
    hub.api("DELETE", f"/users/{user['id']}")

    assert [(each["tenant"], each["seq"], each["body"]) for each in exported] == [
        (tenant, seq, f"in {tenant}") for tenant in PLACES for seq in (1, 2)
    ]
    assert [model.objects.count() for model in (Message, Inbox, TenantInbox)] == [1, 1, 1]
    assert hub.bodies(other, tenant="acme") == ["in acme"]


def test_a_tenants_inboxes_are_deleted_in_batches_until_time_runs_out(hub, user, monkeypatch):
    monkeypatch.setattr(writing, "BATCH", 2)
    monkeypatch.setattr(deleting, "INBOXES_AT_ONCE", 1)
    for tenant in (*PLACES, "acme", "acme"):
        tell(hub, user, tenant)
    tell(hub, hub.user(), "acme")

    assert (deleting.delete_for_tenant("acme", stop_at=0), Message.objects.count()) == (False, 4)
    assert deleting.delete_for_tenant("acme")

    assert [model.objects.count() for model in (Message, Inbox, TenantInbox)] == [2, 2, 1]
    assert everything(hub, user) == [["in None"], [], ["in globex"]]


def test_a_later_tenant_with_the_same_id_shares_nothing_with_the_earlier(hub, user):
    tell(hub, user, "acme", "earlier")
    earlier = hub.token(user, tenant="acme")
    hub.post("note", user, tenant="acme", data={"text": "still waiting"})
    inbox = TenantInbox.objects.get()
    hub.api("DELETE", "/tenants/acme")
    hub.tenant("acme")
    inbox.save()  # as a worker would that had loaded the tenant just before it was deleted

    tell(hub, user, "acme", "later")

    assert everything(hub, user) == [[], ["later"], []]
    assert hub.api("GET", "/me/inbox", key=earlier["token"]).status_code == 401
    assert hub.token(user, tenant="acme")["inbox_id"] != earlier["inbox_id"]


def test_a_message_whose_tenant_is_deleted_reaches_no_inbox(hub, user):
    waiting = hub.post("note", user, tenant="acme")
    hub.api("DELETE", "/tenants/acme")

    hub.drain()

    assert (hub.delivery(waiting)["status"], Message.objects.count()) == ("skipped", 0)


def test_a_broadcast_goes_to_the_inboxes_of_its_tenant(hub, user):
    other = hub.user()
    body = {"type": "note", "idempotency_key": "k", "data": {"text": "all"}, "tenant": "acme"}
    hub.api("POST", "/broadcasts", body | {"user_ids": [user["id"], other["id"]]})

    hub.drain()

    assert everything(hub, user) == everything(hub, other) == [[], ["all"], []]
