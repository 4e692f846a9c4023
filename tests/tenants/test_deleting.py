"""Deleting a tenant, and making another with its id."""

import itertools
from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine
from django.utils import timezone

from notifyhub.delivery.models import Delivery, Pause
from notifyhub.delivery.operations import pauses
from notifyhub.inbox.models import Message
from notifyhub.privacy import batches, tenants
from notifyhub.privacy.tasks import sweep_tenants
from preferences.models import Tenant, TenantPreferences
from tests.campaigns.desk import Desk
from tests.support.hub import everywhere
from tests.tenants.conftest import OFF, choose, gets, said

CANCELLED = [("skipped", "cancelled")]


def delete(hub):
    assert hub.api("DELETE", "/tenants/acme").status_code == 204


def tomorrow():
    return (timezone.now() + timedelta(days=1)).isoformat()


def test_only_its_own_waiting_messages_are_cancelled_and_its_history_stays(hub, user):
    sent = hub.post("order", user, "sms", tenant="acme")
    hub.drain()
    own, other = (
        hub.post("alert", user, "sms", tenant=id, send_at=tomorrow()) for id in ("acme", "globex")
    )
    pauses.pause("tenant", "acme", "sam")

    delete(hub)

    assert hub.standing(own) == CANCELLED
    assert "By its tenant's deletion." in said(hub.delivery(own))
    assert hub.standing(other) == [("scheduled", "send_at")]
    assert hub.api("GET", f"/notifications/{sent['id']}").json()["tenant"] == "acme"
    assert not Pause.objects.exists()


@pytest.mark.parametrize("made_again", [False, True])
def test_a_message_that_clearing_missed_never_goes(hub, user, monkeypatch, made_again):
    monkeypatch.setattr(tenants, "STEPS", [lambda _: True])
    missed = hub.post("alert", user, "email", tenant="acme")
    delete(hub)
    if made_again:
        hub.tenant("acme")

    hub.drain()

    assert hub.standing(missed) == CANCELLED
    assert "Its tenant was deleted." in said(hub.delivery(missed))
    assert not hub.sandbox.messages()


def test_a_tenant_made_again_has_nothing_of_the_first_but_opt_outs(hub, user):
    hub.catalog(note=everywhere("orders", channels=["in_app"]))
    hub.tenant(
        "acme", email_from="a@acme.example", preferences={"categories": {"orders": {"sms": False}}}
    )
    hub.send("note", user, tenant="acme", data={"text": "old"})
    hub.send("note", user, tenant="globex", data={"text": "other"})
    choose(hub, user, "acme", OFF)
    for tenant in ("acme", "globex"):
        choose(hub, user, tenant, {"categories": {"offers": {"sms": True}}})
    choose(hub, hub.user(), "acme", {"paused_until": tomorrow()})

    delete(hub)
    again = hub.tenant("acme")
    hub.send("note", user, tenant="acme", data={"text": "new"})

    assert (again["name"], again["email_from"], again["preferences"]["categories"]) == (
        None,
        None,
        {},
    )
    assert [hub.bodies(user, tenant=id) for id in ("acme", "globex")] == [["new"], ["other"]]
    assert Message.objects.count() == 2
    assert gets(hub, user) == {"globex", None}
    assert gets(hub, user, channel="sms") == {"globex"}
    assert TenantPreferences.objects.count() == 2


def test_its_events_are_in_no_digest_of_the_next_tenant(hub, user):
    body = "{% for event in digest.events %}{{ event.data.text }} {% endfor %}"
    templates = {"en": {"sms": {"body": body}}}
    hub.catalog(
        like=everywhere("orders", channels=["sms"], digest={"window": "1h"}, templates=templates)
    )
    for _ in range(2):
        hub.send("like", user, tenant="acme", data={"text": "old"})
    delete(hub)
    hub.tenant("acme")
    hub.send("like", user, tenant="acme", data={"text": "new"})

    with time_machine.travel(timezone.now() + timedelta(hours=2)):
        hub.drain()

    assert [message.body for message in hub.sandbox.messages()] == ["new"]


def test_its_campaigns_broadcasts_and_sequence_runs_end(hub, user):
    desk = Desk(hub)
    steps = [{"wait": "1h"}, {"send": "order"}]
    hub.catalog({"sequences": {"cart": {"start_on": "left", "steps": steps}}})
    campaigns = [desk.draft(tenant="acme"), desk.launch(tenant="acme"), desk.draft(tenant="globex")]
    common = {"idempotency_key": "k", "tenant": "acme"}
    body = common | {"type": "order", "user_ids": ["ada"], "send_at": tomorrow()}
    broadcast = hub.api("POST", "/broadcasts", body).json()
    assert (
        hub.api("POST", "/events", common | {"name": "left", "user_id": "ada"}).status_code == 202
    )

    delete(hub)
    desk.work()

    assert [desk.get(each)["status"] for each in campaigns] == ["cancelled", "cancelled", "draft"]
    assert desk.get(campaigns[0])["status_detail"] == "Its tenant was deleted."
    assert hub.api("GET", f"/broadcasts/{broadcast['id']}").json()["status"] == "cancelled"
    [run] = hub.api("GET", "/sequence-runs?user_id=ada").json()["results"]
    assert run["status"] == "stopped"
    assert not hub.sandbox.messages()


def test_the_sweep_finishes_a_large_one_and_only_then_is_its_id_free(hub, user, monkeypatch):
    monkeypatch.setattr(tenants, "IN_REQUEST", 0)
    monkeypatch.setattr(batches, "BATCH", 2)
    for _ in range(5):
        hub.post("order", user, "sms", tenant="acme", send_at=tomorrow())

    delete(hub)

    assert Delivery.objects.filter(cancelled=True).count() == 2
    early = hub.api("PUT", "/tenants/acme", {})
    assert (early.status_code, early.json()["code"]) == (409, "being_deleted")
    assert early["Retry-After"] == "30"
    sweep_tenants()
    assert not Delivery.objects.filter(cancelled=False).exists()
    hub.tenant("acme")


def test_the_caller_clears_for_one_slice_since_a_consumer_may_have_urgent_messages(
    hub, user, monkeypatch
):
    seconds = itertools.count()
    monkeypatch.setattr(tenants, "time", SimpleNamespace(monotonic=seconds.__next__))
    monkeypatch.setattr(tenants, "STEPS", [lambda _: False])

    delete(hub)

    assert next(seconds) == 4


def test_a_late_sweep_leaves_the_next_tenant_alone(hub, user):
    delete(hub)
    hub.tenant("acme")
    waiting = hub.post("order", user, "sms", tenant="acme")

    assert tenants._clear("acme", stop_at=0)

    assert hub.standing(waiting) == [("queued", None)]
    assert Tenant.objects.filter(id="acme").exists()
