"""A "no" in a tenant outlives its user, as other opt-outs do."""

from preferences.models import TenantPreferences
from tests.tenants.conftest import OFF, ON, choose, gets

ELSE = {
    "categories": {"offers": {"sms": True}},
    "quiet_hours": {"start": "01:00", "end": "01:01"},
}


def erase(hub, user):
    assert hub.api("DELETE", f"/users/{user['id']}").status_code == 204


def test_only_the_no_is_kept_and_it_returns_with_the_user_id(hub, user):
    choose(hub, user, "acme", OFF)
    for tenant in ("acme", "globex"):
        choose(hub, user, tenant, ELSE)

    erase(hub, user)

    kept = TenantPreferences.objects.values_list("tenant", "choices", "quiet_start")
    assert list(kept) == [("acme", OFF["categories"], None)]
    body = {"type": "offer", "user_id": "ada", "tenant": "acme", "channels": ["email"]}
    body["user"] = {"email": "new@example.com"}
    [preview] = hub.api("POST", "/notifications/preview", body).json()["deliveries"]
    assert preview["reason"] == "opted_out"
    erase(hub, hub.user("ada"))
    assert gets(hub, hub.user("ada")) == {"globex", None}


def test_the_no_also_stays_with_the_address_until_its_owner_says_yes_there(hub, user):
    choose(hub, user, "acme", OFF)
    erase(hub, user)
    assert gets(hub, None, to={"email": user["email"]}) == {"globex", None}

    heir = hub.user(email=user["email"])
    choose(hub, heir, None, ON)
    assert gets(hub, heir) == {"globex", None}

    choose(hub, heir, "acme", ON)
    assert gets(hub, heir) == {"acme", "globex", None}


def test_unsubscribing_in_a_tenant_stays_with_a_device(hub, user):
    choose(hub, user, "acme", {"unsubscribed": True})
    erase(hub, user)

    heir = hub.user(devices=[{"platform": "apns", "token": user["devices"][0]["token"]}])

    assert gets(hub, heir, channel="push") == {"globex", None}


def test_a_yes_in_a_tenant_does_not_lift_a_no_that_was_kept_for_everywhere(hub, user):
    choose(hub, user, None, {"categories": {"orders": {"email": False}}})
    erase(hub, user)
    heir = hub.user(email=user["email"])

    choose(hub, heir, "acme", {"categories": {"orders": {"email": True}}})

    assert gets(hub, heir, "order") == set()


def test_the_export_has_the_choices_their_history_and_each_messages_tenant(hub, user):
    choose(hub, user, "acme", OFF)
    hub.send("order", user, "email", tenant="acme")

    export = hub.api("GET", "/users/ada/export").json()

    assert export["tenant_preferences"]["acme"]["categories"] == OFF["categories"]
    assert export["preferences"]["categories"] == {}
    assert export["consent_log"][0]["tenant"] == export["notifications"][0]["tenant"] == "acme"
