import pytest

from tests.campaigns.desk import Desk, errors
from tests.tenants.conftest import OFF, ON, choose


@pytest.fixture
def desk(hub, user):
    """The user wants Acme's offers, which are off for the one other person."""
    hub.tenant("acme", email_from="hello@acme.example", preferences=OFF)
    choose(hub, user, "acme", ON)
    desk = Desk(hub)
    desk.people(1)
    return desk


def test_a_campaign_is_forecast_tested_and_sent_in_its_tenant(hub, desk):
    campaign = desk.draft(type="letter", tenant="acme")

    forecast = desk.do(campaign, "forecast")["channels"]["email"]
    [test] = desk.do(campaign, "test", {"user_ids": ["ada"]})["notifications"]
    desk.do(campaign, "launch")
    desk.work()

    assert (forecast["send"], forecast["skipped"]) == (1, {"opted_out": 1})
    assert campaign["tenant"] == test["tenant"] == "acme"
    assert desk.counts(campaign) == {"sent": 1, "skipped": 1}
    assert [message.sender for message in hub.sandbox.messages()] == ["hello@acme.example"] * 2
    listed = hub.api("GET", f"/notifications?tenant=acme&campaign={campaign['id']}").json()
    assert [each["tenant"] for each in listed["results"]] == ["acme"] * 2
    assert "The default of the tenant acme decided." in str(listed)
    assert "It overrules the tenant's default." in str(listed)


def test_the_tenant_must_exist_and_is_fixed_once_a_run_has_started(hub, desk):
    assert [*errors(desk.post(tenant="initech"))] == ["tenant"]
    campaign, other = desk.draft(tenant="acme"), desk.draft(tenant="acme")

    assert desk.patch(other, tenant=None).json()["tenant"] is None
    listed = hub.api("GET", "/campaigns?tenant=acme").json()["results"]
    assert [each["id"] for each in listed] == [campaign["id"]]
    desk.do(campaign, "launch")
    assert "its tenant is fixed" in errors(desk.patch(campaign, tenant="globex"), 409)["status"]


def test_a_filter_cancels_the_people_whom_a_tenants_campaign_has_yet_to_reach(hub, desk):
    own, other = desk.launch(tenant="acme"), desk.launch()
    desk.release()

    hub.api("POST", "/notifications/cancel", {"filter": {"tenant": "acme"}})
    desk.work()

    assert (desk.counts(own), desk.counts(other)) == ({"skipped": 2}, {"sent": 2})
