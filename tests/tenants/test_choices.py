"""Whose choice decides in a tenant, and what the trace says of it."""

from datetime import UTC, datetime, timedelta
from itertools import product

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.delivery import rules
from preferences.models import ConsentChange, TenantPreferences
from tests.support.hub import everywhere
from tests.tenants.conftest import OFF, ON, choose, gets, path_of, said

THERE = "The person's own choice in acme decided."
PERSON = "The person's own choice decided."
TENANT = "The default of the tenant acme decided."
CATALOG = "The catalog decided: only the person can opt in."


def expected(there, everywhere, default, opt_in):
    """The rule again, in the manual's words."""
    for wanted, whose in product((False, True), (THERE, PERSON)):
        if {THERE: there, PERSON: everywhere}[whose] is wanted:
            return wanted, whose
    return (False, TENANT) if default is False else (not opt_in, CATALOG)


@pytest.mark.parametrize(("channel", "opt_in"), [("email", False), ("sms", True)])
def test_every_mix_of_choices_in_sending_previews_and_the_preferences(hub, user, channel, opt_in):
    for mix in product((None, True, False), repeat=3):
        there, general, default = ({"categories": {"offers": {channel: each}}} for each in mix)
        hub.tenant("acme", preferences=default)
        choose(hub, user, None, general)
        in_force = choose(hub, user, "acme", there)
        body = {"type": "offer", "user_id": "ada", "tenant": "acme", "channels": [channel]}
        [preview] = hub.api("POST", "/notifications/preview", body).json()["deliveries"]

        delivery = hub.send("offer", user, channel, tenant="acme")

        wanted, whose = expected(*mix, opt_in)
        assert in_force["categories"]["offers"][channel] is wanted, mix
        assert delivery["status"] == ("sent" if wanted else "skipped"), mix
        assert preview["decision"] == ("send" if wanted else "skip"), mix
        if not wanted or mix[2] is False:
            assert whose in said(delivery), mix
            assert whose in preview["detail"], mix
        else:
            assert "decided" not in said(delivery), mix


def test_a_choice_in_one_tenant_reaches_no_other(hub, user):
    choose(hub, user, "acme", OFF)

    assert gets(hub, user) == {"globex", None}
    assert hub.api("GET", path_of(user)).json()["categories"]["offers"]["email"]
    assert not hub.api("GET", path_of(user, "acme")).json()["categories"]["offers"]["email"]


def test_a_token_reads_and_changes_the_choices_of_its_own_tenant_only(hub, user):
    own, plain = (hub.token(user, tenant=tenant) for tenant in ("acme", None))

    def patch(issued, query=""):
        return hub.api("PATCH", f"/me/preferences{query}", OFF, key=issued["token"]).status_code

    assert [patch(own, "?tenant=globex"), patch(plain, "?tenant=globex"), patch(own)] == [
        400,
        400,
        200,
    ]
    assert gets(hub, user) == {"globex", None}
    shown = [hub.api("GET", "/me/preferences", key=each["token"]).json() for each in (own, plain)]
    assert [each["categories"]["offers"]["email"] for each in shown] == [False, True]
    assert "only for messages from Acme" in hub.client.get(own["preferences_url"]).text


def test_without_a_tenant_the_trace_is_as_it_was(hub, user):
    choose(hub, user, None, OFF)

    assert said(hub.send("offer", user, "email")).strip() == "No consent to Offers by email."


def test_the_trace_says_who_decided_also_for_someone_who_is_offline(hub, user):
    chain = {"channels": ["in_app"], "fallback": [{"channel": "sms", "after": "1h"}]}
    hub.catalog(ride=everywhere("orders", channels=["in_app", "sms"]) | chain)
    hub.tenant("acme", preferences={"categories": {"orders": {"in_app": False}}})
    choose(hub, user, "acme", {"categories": {"orders": {"in_app": True}}})

    posted = hub.post("ride", user, tenant="acme")
    hub.drain()

    [stored] = [each for each in hub.deliveries(posted) if each["channel"] == "in_app"]
    assert "The user is offline. The person's own choice in acme decided." in said(stored)


def test_unsubscribing_wins_wherever_it_was_said(hub, user):
    choose(hub, user, "acme", {"unsubscribed": True})
    choose(hub, user, None, ON)
    assert gets(hub, user) == {"globex", None}

    choose(hub, user, None, {"unsubscribed": True})
    assert choose(hub, user, "acme", ON | {"unsubscribed": False})["unsubscribed"]
    assert gets(hub, user) == set()


def test_a_tenant_turns_off_no_critical_message_and_turns_on_no_whatsapp(hub, user):
    hub.providers("sendgrid", "whatsapp")
    hub.catalog(alert=everywhere("security", channels=["email", "whatsapp"]))
    hub.tenant("acme", preferences={"categories": {"security": {"email": False, "whatsapp": True}}})

    assert hub.send("alert", user, "email", tenant="acme")["status"] == "sent"
    assert hub.send("alert", user, "whatsapp", tenant="acme")["reason"] == "opted_out"


def test_a_choice_is_read_at_the_moment_of_sending(hub, user):
    waiting = hub.post("offer", user, "email", tenant="acme")
    hub.tenant("acme", preferences=OFF)
    hub.drain()

    assert hub.standing(waiting) == [("skipped", "opted_out")]


def test_a_message_to_an_address_follows_its_owner_and_else_the_tenant(hub, user):
    hub.tenant("acme", preferences=OFF)
    choose(hub, user, "globex", OFF)
    assert gets(hub, None, to={"email": "stranger@example.com"}) == {"globex", None}
    assert gets(hub, None, to={"email": user["email"]}) == {None}

    choose(hub, user, "acme", ON)
    assert gets(hub, None, to={"email": user["email"]}) == {"acme", None}


def test_a_pause_holds_its_own_tenant_and_one_for_everywhere_holds_all(hub, user):
    pause = {"paused_until": (timezone.now() + timedelta(days=1)).isoformat()}
    choose(hub, user, "acme", pause)
    held = hub.send("order", user, "email", tenant="acme")
    assert "paused notifications in acme" in said(held)
    assert gets(hub, user, "order") == {"globex", None}

    choose(hub, user, "acme", {"paused_until": None})
    hub.drain()
    assert len(hub.sandbox.messages()) == 4

    choose(hub, user, None, pause)
    assert choose(hub, user, "acme", {"paused_until": None})["paused_until"]
    assert gets(hub, user, "order") == set()


def test_a_pause_that_ends_while_a_worker_holds_the_message_does_not_keep_it(
    hub, user, monkeypatch
):
    choose(hub, user, "acme", {"paused_until": (timezone.now() + timedelta(days=1)).isoformat()})
    decide = rules.decide

    def resuming(*args, **kwargs):
        choose(hub, user, "acme", {"paused_until": None})
        return decide(*args, **kwargs)

    monkeypatch.setattr(rules, "decide", resuming)

    assert hub.send("order", user, "email", tenant="acme")["status"] == "sent"


@time_machine.travel(datetime(2031, 3, 4, 2, tzinfo=UTC))
def test_quiet_hours_are_read_in_the_same_order(hub, user):
    def held():
        return said(hub.send("offer", user, "sms", tenant="acme"))

    def until(end):
        return {"quiet_hours": {"start": "01:00", "end": end}}

    choose(hub, user, None, {"categories": {"offers": {"sms": True}}})
    hub.tenant("acme", preferences=until("05:00"))
    assert "05:00, UTC time. These are the quiet hours of the tenant acme." in held()
    assert hub.send("offer", user, "sms")["status"] == "sent"
    choose(hub, user, None, until("06:00"))
    assert "06:00, UTC time. These are the person's own quiet hours." in held()
    assert choose(hub, user, "acme", until("07:00"))["quiet_hours"]["end"] == "07:00"
    assert "07:00, UTC time. These are the person's own quiet hours in acme." in held()


def test_the_consent_log_names_the_tenant(hub, user):
    for tenant in ("acme", "acme", None):
        choose(hub, user, tenant, OFF)

    assert list(ConsentChange.objects.values_list("tenant", "setting", "after", "actor")) == [
        (tenant, "categories.offers.email", False, "producer:shop") for tenant in ("acme", "")
    ]


@pytest.mark.parametrize(
    ("query", "code"), [("initech", "unknown_tenant"), ("", "invalid"), ("%00", "invalid")]
)
def test_a_tenant_that_is_not_one_changes_nothing(hub, user, query, code):
    refused = hub.api("PATCH", f"{path_of(user)}?tenant={query}", OFF)

    assert (refused.status_code, refused.json()["code"]) == (400, code)
    assert not ConsentChange.objects.exists()
    assert not TenantPreferences.objects.exists()


def test_a_batch_reads_tenants_in_two_queries_and_one_without_them_in_none(hub, user):
    people = [hub.user() for _ in range(5)]

    def queries(*tenants):
        for person, tenant in product(people, tenants):
            hub.post("order", person, "email", tenant=tenant)
        with CaptureQueriesContext(connection) as captured:
            hub.drain()
        return sum("preferences_tenant" in query["sql"] for query in captured)

    assert (queries(None), queries("acme", "globex", None)) == (0, 2)
