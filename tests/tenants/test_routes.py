import pytest

from preferences import tenants
from preferences.models import Tenant

ACME = {
    "name": "Acme",
    "attributes": {"logo": "https://acme.example/logo.png"},
    "email_from": "Acme, Inc. <hello@acme.example>",
    "preferences": {
        "categories": {"offers": {"email": False}},
        "quiet_hours": {"start": "20:00", "end": "07:00"},
    },
}


def test_a_tenant_is_made_read_and_deleted(hub):
    made = hub.tenant("acme", **ACME)

    assert made == ACME | {"id": "acme", "created_at": made["created_at"]}
    assert hub.api("GET", "/tenants/acme").json() == made
    assert [hub.api("DELETE", "/tenants/acme").status_code for _ in range(2)] == [204, 404]
    assert hub.api("GET", "/tenants/acme").status_code == 404
    assert hub.api("GET", "/tenants").json()["results"] == []


def test_only_the_fields_given_change_and_null_empties_one(hub):
    hub.tenant("acme", **ACME)
    defaults = {"categories": {"offers": {"email": None}, "orders": {"sms": False}}}

    changed = hub.tenant("acme", email_from=None, attributes=None, preferences=defaults)

    assert (changed["name"], changed["email_from"], changed["attributes"]) == ("Acme", None, {})
    assert changed["preferences"] == ACME["preferences"] | {
        "categories": {"orders": {"sms": False}}
    }


def test_tenants_are_listed_by_id_in_pages(hub):
    for name in "cab":
        hub.tenant(name)

    first = hub.api("GET", "/tenants?limit=2").json()
    second = hub.api("GET", first["next"].partition("/api/v1")[2]).json()

    assert [each["id"] for each in first["results"] + second["results"]] == [*"abc"]
    assert second["next"] is None


@pytest.mark.parametrize("id", ["a%20b", "a/b", "-a", "%C3%A9", "a%00", "a" * 101])
def test_an_id_of_another_form_is_refused(hub, id):
    for method in ("PUT", "GET", "DELETE"):
        assert "A tenant id has" in hub.api(method, f"/tenants/{id}", {}).json()["detail"]
    assert not Tenant.with_deleted.exists()


@pytest.mark.parametrize(
    ("field", "body"),
    [
        ("email_from", {"email_from": "a@acme.example\r\nBcc: b@example.com"}),
        ("email_from", {"email_from": "Acme\nBcc: b <a@acme.example>"}),
        ("email_from", {"email_from": "a@acme.example, b@acme.example"}),
        ("email_from", {"email_from": "A <a@acme.example>, B <b@acme.example>"}),
        ("email_from", {"email_from": "é@acme.example"}),
        ("email_from", {"email_from": "Acme"}),
        ("attributes", {"attributes": []}),
        ("preferences.categories.news", {"preferences": {"categories": {"news": {}}}}),
        ("preferences.unsubscribed", {"preferences": {"unsubscribed": True}}),
        ("logo", {"logo": "x"}),
    ],
)
def test_bad_input_names_its_field_and_stores_nothing(hub, field, body):
    refused = hub.api("PUT", "/tenants/acme", {"name": "Acme"} | body)

    assert (refused.status_code, [*refused.json()["errors"]]) == (400, [field])
    assert not Tenant.with_deleted.exists()


def test_past_the_limit_a_tenant_can_be_changed_but_not_made(hub, monkeypatch):
    monkeypatch.setattr(tenants, "MOST_TENANTS", 1)
    hub.tenant("acme")

    assert hub.api("PUT", "/tenants/globex", {}).json()["code"] == "too_many_tenants"
    assert hub.tenant("acme", name="Acme")["name"] == "Acme"
    assert Tenant.with_deleted.count() == 1


def test_a_repeat_with_the_same_key_undoes_no_later_change(hub):
    key = {"Idempotency-Key": "k"}
    hub.api("PUT", "/tenants/acme", {"name": "Old"}, **key)
    hub.tenant("acme", name="New")

    repeat = hub.api("PUT", "/tenants/acme", {"name": "Old"}, **key)

    assert repeat["Idempotent-Replayed"] == "true"
    assert hub.api("GET", "/tenants/acme").json()["name"] == "New"
