import pytest

from tests.console.conftest import console, log_in, member, staff  # noqa: F401

OFF, ON = ({"categories": {"offers": {"email": wanted}}} for wanted in (False, True))


@pytest.fixture
def user(hub):
    """With the tenants acme and globex."""
    hub.tenant("acme", name="Acme")
    hub.tenant("globex", name="Globex")
    return hub.user("ada")


def path_of(user, tenant=None):
    return f"/users/{user['id']}/preferences{f'?tenant={tenant}' if tenant else ''}"


def choose(hub, user, tenant, patch):
    response = hub.api("PATCH", path_of(user, tenant), patch)
    assert response.status_code == 200, response.json()
    return response.json()


def gets(hub, user, type="offer", channel="email", **fields):
    """Where this message is sent to the user: in which tenants, and None for outside any."""
    posted = {
        t: hub.post(type, user, channel, tenant=t, **fields) for t in ("acme", "globex", None)
    }
    hub.drain()
    return {tenant for tenant, each in posted.items() if hub.delivery(each)["status"] == "sent"}


def said(delivery):
    return " ".join(event["detail"] or "" for event in delivery["events"])
