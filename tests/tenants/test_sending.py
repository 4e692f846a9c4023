"""What a notification's tenant changes on its way: acceptance, the sender, and what is reported."""

import pytest

from notifyhub.core.ids import new_id
from notifyhub.delivery.history.loading import load_one
from notifyhub.delivery.intake.resend import resend
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.operations import pauses
from tests.cli.conftest import run  # noqa: F401
from tests.support.hub import everywhere
from tests.tenants.conftest import OFF, gets, said

BODY = {"type": "order", "user_id": "ada", "idempotency_key": "k"}
VENDORS = ["sendgrid", "smtp", "ses", "postmark", "mailgun", "brevo", "resend"]


@pytest.mark.parametrize("route", ["/notifications", "/notifications/preview"])
def test_an_unknown_tenant_is_refused_and_stores_nothing(hub, route):
    refused = hub.api("POST", route, BODY | {"tenant": "acme", "user": {"name": "Ada"}})

    assert (refused.status_code, refused.json()["code"]) == (400, "unknown_tenant")
    assert not Notification.objects.exists()
    assert hub.api("GET", "/users/ada").status_code == 404


def test_in_a_batch_only_the_item_with_an_unknown_tenant_fails(hub, user):
    hub.tenant("7")
    items = [BODY | {"idempotency_key": f"{id}", "tenant": id} for id in ("acme", "initech", 7)]

    results = hub.api("POST", "/notifications/batch", {"notifications": items}).json()["results"]

    assert [result["status"] for result in results] == [202, 400, 202]
    assert hub.api("GET", f"/notifications/{results[2]['id']}").json()["tenant"] == "7"


def test_a_key_repeats_only_with_the_same_tenant_even_a_deleted_one(hub, user):
    first = hub.api("POST", "/notifications", BODY | {"tenant": "acme"}).json()
    hub.api("DELETE", "/tenants/acme")

    answers = [
        hub.api("POST", "/notifications", BODY | {"tenant": id}) for id in ("acme", "globex", None)
    ]

    assert [answer.status_code for answer in answers] == [202, 422, 422]
    assert answers[0].json()["id"] == first["id"]


def test_a_collapse_key_replaces_only_within_its_tenant(hub, user):
    tenants = ("acme", "globex", None, "acme")
    posted = [hub.post("order", user, "sms", tenant=id, collapse_key="ride") for id in tenants]
    hub.drain()

    assert [hub.delivery(each)["reason"] for each in posted] == ["superseded", None, None, None]


def test_a_cooldown_runs_in_each_tenant_by_itself(hub, user):
    hub.catalog(nudge=everywhere("orders", cooldown="1h"))
    hub.send("nudge", user, "email", tenant="acme", collapse_key="k")

    assert gets(hub, user, "nudge", collapse_key="k") == {"globex", None}


def test_a_resend_keeps_its_tenant_and_is_refused_once_that_is_deleted(hub, user):
    original = hub.post("order", user, "sms", tenant="acme")
    hub.drain()

    def again():
        return resend(load_one(Notification.objects.get(id=original["id"]).id), ["email"], new_id())

    assert again().notification.tenant_id == "acme"
    hub.api("DELETE", "/tenants/acme")
    hub.tenant("acme")
    assert again().errors == {"notification": "Its tenant was deleted."}


@pytest.mark.parametrize("vendor", VENDORS)
def test_every_email_adapter_sends_from_the_tenants_address(hub, user, vendor):
    hub.providers(vendor)
    hub.tenant("acme", email_from='Acme, "Ltd" <hello@acme.example>')

    for tenant in ("acme", "globex"):
        assert hub.send("order", user, "email", tenant=tenant)["status"] == "sent"

    own, plain = hub.sandbox.messages()
    assert "hello@acme.example" in own.sender
    assert "acme" not in plain.sender


def test_a_vendor_that_refuses_one_tenants_sender_stays_in_service(hub, user):
    hub.tenant("acme", email_from="hello@acme.example")
    hub.sandbox.fail("sendgrid", to=user["email"], status=403)

    refused = hub.send("order", user, "email", tenant="acme")

    assert (refused["status"], refused["reason"]) == ("scheduled", "retry")
    assert hub.send("order", user, "email", tenant="globex")["status"] == "sent"


def test_trace_prints_the_tenant_and_whose_choice_decided(hub, user, run):  # noqa: F811
    hub.tenant("acme", preferences=OFF)
    skipped = hub.post("offer", user, "email", tenant="acme")
    hub.drain()

    printed = " ".join(run("trace", skipped["id"]).out.split())

    assert "tenant acme accepted" in printed
    assert "The default of the tenant acme decided" in printed


def test_a_templates_own_sender_comes_first_unless_it_is_empty(hub, user):
    email = {"from": "{{ data.text }}", "subject": "Hi", "text": "Hi"}
    hub.catalog(bill=everywhere("orders", channels=["email"], templates={"en": {"email": email}}))
    hub.tenant("acme", email_from="hello@acme.example")

    for text in ("billing@example.com", ""):
        hub.send("bill", user, tenant="acme", data={"text": text})

    assert [m.sender for m in hub.sandbox.messages()] == [
        "billing@example.com",
        "hello@acme.example",
    ]


def test_notifications_are_listed_by_tenant_in_the_queue_and_in_the_log(hub, user):
    own = hub.post("order", user, "sms", tenant="acme")
    gets(hub, user, "alert")

    for _ in range(2):
        found = hub.api("GET", "/notifications?tenant=acme&type=order").json()["results"]
        assert [each["id"] for each in found] == [own["id"]]
        assert len(hub.api("GET", "/notifications?tenant=acme&user_id=ada").json()["results"]) == 2
        hub.archive()


def test_filters_cancel_list_replay_and_discard_by_tenant(hub, user):
    posted = [hub.post("order", user, "sms", tenant=id) for id in ("acme", "globex", None, "acme")]
    Delivery.objects.exclude(notification=posted[0]["id"]).update(status="dead")

    def act(route, tenant):
        return hub.api("POST", route, {"filter": {"tenant": tenant}}).json()

    [letter] = hub.api("GET", "/dead-letters?tenant=acme").json()["results"]
    assert (letter["notification_id"], letter["tenant"]) == (posted[3]["id"], "acme")
    assert act("/dead-letters/replay", "globex")["replayed"] == 1
    assert act("/dead-letters/discard", "acme") == {"discarded": 1}
    assert act("/notifications/cancel", "acme") == {"cancelled": 1}
    assert [hub.standing(each) for each in posted] == [
        [("skipped", "cancelled")],
        [("queued", None)],
        [("dead", None)],
        [("skipped", "discarded")],
    ]


def test_an_operator_pauses_one_tenant(hub, user):
    pauses.pause("tenant", "acme", "sam")
    held = hub.send("alert", user, "sms", tenant="acme")
    assert held["paused_by"] == "tenant:acme"
    assert "An operator has paused the tenant acme." in said(held)
    assert gets(hub, user, "order") == {"globex", None}

    pauses.resume("tenant", "acme")
    hub.drain()
    assert len(hub.sandbox.messages()) == 4
