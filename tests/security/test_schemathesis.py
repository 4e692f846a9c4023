"""Requests made up from the OpenAPI schema: none may get a 500, or a reply outside the schema."""

import pytest
import schemathesis
from django.core.wsgi import get_wsgi_application
from hypothesis import given
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from notifyhub.delivery.models import Delivery
from tests.callbacks.endpoints import subscribe
from tests.campaigns.desk import Desk
from tests.security.fuzzing import examples
from tests.support.hub import everywhere

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


class World:
    """Something real behind each kind of id, or nearly every answer would be a 400 or a 404."""

    def __init__(self, hub):
        hub.catalog(note=everywhere("orders", channels=["in_app", "email", "sms"]))
        desk, self.user = Desk(hub), hub.user("42")
        webhook = subscribe(hub, "https://shop.example/never-posted-to")
        notification = hub.post("note", self.user)
        hub.drain()
        Delivery.objects.filter(channel="sms").update(status="dead", reason="render_error")
        hub.api("POST", "/suppressions", {"channel": "email", "address": "no@example.com"})
        self.key, self.token = hub.key, hub.token(self.user)["token"]
        self.ids = {
            "notifications": notification["id"],
            "campaigns": desk.post().json()["id"],
            "webhooks": webhook["id"],
            "me": hub.inbox(self.user)["results"][0]["id"],
        }
        self.fields = {"user_id": "42", "type": "offer", "audience": {"all": True}}

    def make_real(self, case):
        known = {"id": self.ids.get(case.path.split("/")[3]), "user_id": "42"}
        for name in known.keys() & (case.path_parameters or {}).keys():
            case.path_parameters[name] = known[name]
        if isinstance(case.body, dict):
            case.body |= {name: self.fields[name] for name in self.fields.keys() & case.body.keys()}

    def check(self, operation):
        """Returns the statuses that it was answered with."""
        statuses = set()
        bearer = self.token if "/me/" in operation.path else self.key
        cases = [operation.as_strategy(generation_mode=GenerationMode.POSITIVE)]
        if operation.body or operation.query:
            cases.append(operation.as_strategy(generation_mode=GenerationMode.NEGATIVE))

        @examples(10)
        @given(st.one_of(cases), st.booleans())
        def call(case, made_up):
            if not made_up:
                self.make_real(case)
            headers = {"Authorization": f"Bearer {bearer}"}
            statuses.add(case.call_and_validate(headers=headers, checks=CHECKS).status_code)

        call()
        return statuses


@pytest.mark.parametrize("methods", ["get", "post put patch delete"])
def test_no_request_gets_a_500_or_a_reply_outside_the_schema(hub, methods):
    world = World(hub)
    schema = schemathesis.openapi.from_wsgi("/api/schema?format=json", get_wsgi_application())
    operations = [found.ok() for found in schema.get_all_operations()]
    chosen = [operation for operation in operations if operation.method in methods.split()]

    answered = [world.check(o) for o in sorted(chosen, key=lambda o: o.method == "delete")]

    assert len(chosen) > 10
    assert sum(min(statuses) < 300 for statuses in answered) > len(chosen) / 2


@pytest.mark.parametrize(
    ("path", "kind"), [("/api/v1/notifications", "application/problem+json"), ("/", "text/html")]
)
def test_a_bad_host_is_refused_in_the_format_of_its_path(client, path, kind):
    response = client.get(path, headers={"Host": ""})

    assert (response.status_code, response["Content-Type"].partition(";")[0]) == (400, kind)
