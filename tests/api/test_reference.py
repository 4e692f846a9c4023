"""The examples in the API's reference work as they read."""

import re
from uuid import UUID

import pytest
from playwright.sync_api import expect

from notifyhub.catalog import STARTER
from notifyhub.catalog.applying import apply_file
from notifyhub.delivery.send.links import push_receipt

FIRST = ("/notifications", "/campaigns", "/webhooks")  # they make what the others name


@pytest.fixture(autouse=True)
def starter(hub):
    apply_file(STARTER, force=True)


def test_try_it_out_sends_a_notification(hub, live_server, page):
    expect.set_options(timeout=30_000)
    page.goto(f"{live_server.url}/api/docs#/notifications/notifications_create")
    page.get_by_role("button", name="Authorize", exact=True).click()
    form = page.locator(".auth-container").filter(has_text="apiKey")
    form.get_by_role("textbox").fill(hub.key)
    form.get_by_text("Authorize", exact=True).click()
    form.get_by_text("Close").click()

    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/api/v1/notifications") as answer:
        page.get_by_role("button", name="Execute").click()

    assert answer.value.status == 202, answer.value.text()
    hub.drain()
    assert [message.vendor for message in hub.sandbox.messages()] == ["sendgrid"]


def test_every_body_has_an_example_that_is_accepted(hub, client):
    paths = client.get("/api/schema", {"format": "json"}).json()["paths"]
    calls = [
        (path.removeprefix("/api/v1"), method, operation)
        for path, route in paths.items()
        for method, operation in route.items()
        if "requestBody" in operation
    ]
    made = {}

    for path, method, operation in sorted(calls, key=lambda call: call[0] not in FIRST):
        body = operation["requestBody"]["content"]["application/json"].get("example")
        assert body, f"Add an example of {operation['operationId']}."
        values = {given["name"]: given.get("example") for given in operation.get("parameters", ())}
        values["id"] = made.get(re.match(r"/[^/]+", path)[0], {}).get("id")
        if path == "/receipts":
            body["receipt"] = push_receipt(UUID(made["/notifications"]["deliveries"][0]["id"]))
        key = hub.token({"id": "42"})["token"] if path.startswith("/me/") else None

        answer = hub.api(method, path.format(**values), body, key=key)

        assert answer.status_code < 300, (path, answer.text)
        made[path] = answer.json() if answer.content else {}
        assert all(item["status"] < 300 for item in made[path].get("results", ())), path

    assert hub.api("POST", f"/campaigns/{made['/campaigns']['id']}/launch").status_code == 200
