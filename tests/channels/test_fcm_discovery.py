"""Our FCM requests and the sandbox's rules, against the schema that Google publishes."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from google.protobuf.json_format import Parse
from google.rpc import code_pb2, error_details_pb2
from googleapiclient.discovery_cache import get_static_doc
from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from channels_push import fcm, fcm_token
from notifyhub.local.sandbox.fcm_schema import SendRequest
from notifyhub.providers.transfer import fetch
from tests.channels.samples import message_for

DOCUMENT = json.loads(get_static_doc("fcm", "v1"))
SEND = DOCUMENT["resources"]["projects"]["resources"]["messages"]["methods"]["send"]
TYPES = {"string": str, "integer": int, "boolean": bool, "object": dict, "any": object}
EVERY_FIELD = {
    "title": "Shipped",
    "link": "app://orders/1",
    "data": {"n": 1, "from": None},
    "image": "https://example.com/a.png",
    "sound": "ding",
    "badge": 2,
    "android_channel": "orders",
    "interruption_level": "time-sensitive",
    "collapse_id": "order-1",
    "expires_at": datetime.now(UTC) + timedelta(days=1),
}


def resolved(schema):
    return DOCUMENT["schemas"][schema["$ref"]] if "$ref" in schema else schema


def assert_fits(value, schema):
    """Google takes a field's name in either spelling, and a priority in either case."""
    schema = resolved(schema)
    assert isinstance(value, TYPES[schema["type"]])
    if "enum" in schema:
        assert value.upper() in schema["enum"]
    if schema.get("format") == "google-duration":
        assert re.fullmatch(r"\d+(\.\d{1,9})?s", value)
    if schema["type"] == "object":
        for name, member in value.items():
            any_member = schema.get("additionalProperties")
            assert_fits(member, any_member or schema["properties"][to_camel(name)])


def request_of(adapter, **fields):
    return adapter.prepare(message_for(adapter, **fields)).request


@pytest.mark.parametrize(
    "form",
    [{}, {"silent": True}, {"urgent": False}, {"data_only": True}, {"android_as_data": True}],
    ids=str,
)
def test_every_form_of_push_fits(make, form):
    request = request_of(make("fcm"), **EVERY_FIELD, **form)
    assert_fits(json.loads(request.body), SEND["request"])


def test_the_address_the_scope_and_the_dry_run_fit(make):
    path = re.sub(r"{\w+}", "[^/]+", SEND["flatPath"])
    assert re.search(f"/{path}$", request_of(make("fcm")).url)
    assert f"{fcm.Fcm.default_url}/" == DOCUMENT["rootUrl"]
    assert fcm_token.SCOPE in SEND["scopes"]
    assert_fits(json.loads(fcm.DRY_RUN), SEND["request"])


def test_the_sandbox_knows_googles_fields_and_no_others():
    def compare(model, schema):
        theirs = resolved(schema)["properties"]
        ours = {field.alias: field.annotation for field in model.model_fields.values()}
        assert ours.keys() == theirs.keys()
        for name, kind in ours.items():
            if isinstance(kind, type) and BaseModel in kind.__mro__:
                compare(kind, theirs[name])

    compare(SendRequest, SEND["request"])


def test_the_sandboxs_replies_are_in_googles_forms(make):
    good = request_of(make("fcm"))
    assert_fits(fetch(good).json(), SEND["response"])

    bad = request_of(make("fcm"), address="baadf00d")
    error = fetch(bad).json()["error"]
    details = {detail.pop("@type").rpartition("/")[2]: detail for detail in error["details"]}
    faults = Parse(json.dumps(details["google.rpc.BadRequest"]), error_details_pb2.BadRequest())
    assert code_pb2.Code.Value(error["status"]) == code_pb2.INVALID_ARGUMENT
    assert [fault.field for fault in faults.field_violations] == ["message.token"]
