"""What becomes of a message's bytes."""

import json
from datetime import UTC, datetime

import pytest
from django.db import OperationalError

from notifyhub.delivery.models import Delivery, Notification
from notifyhub.kafka import storing
from notifyhub.kafka.events import Raw, Reader
from notifyhub.producers.models import Producer
from tests.kafka.events import event

ADA = {"id": 42}


def read(**fields):
    return Reader().read(Raw(json.dumps(event(ADA, **fields)).encode()))


def store(*events):
    return storing.store(Producer.objects.get(), [Raw(json.dumps(e).encode()) for e in events])


def test_other_fields_join_the_data_and_the_payload_wins():
    submission = read(ride_id="r7", text="outer", send_at="soon", locale="pt_br", priority="high")

    assert submission.data == {"ride_id": "r7", "text": "hi", "send_at": "soon"}
    assert (submission.type, submission.user_id, submission.locale) == ("order", "42", "pt-BR")
    assert submission.send_at is None


@pytest.mark.parametrize("timestamp", ["2027-03-01T10:00:00+01:00", 1803891600, 1803891600000.0])
def test_a_timestamp_is_a_time_or_seconds_or_milliseconds(timestamp):
    assert read(timestamp=timestamp).occurred_at == datetime(2027, 3, 1, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("event_type", None),
        ("event_type", 7),
        ("user_id", None),
        ("idempotency_key", ""),
        ("idempotency_key", "k" * 256),
        ("payload", [1]),
        ("payload", {"x": "a\0"}),
        ("payload", {"x": "\ud83d"}),
        ("payload", {"x": float("nan")}),
        ("payload", {"x": "x" * 70_000}),
        ("timestamp", "2027-03-01T09:00"),
        ("timestamp", 10**400),
        ("timestamp", float("nan")),
        ("timestamp", True),
        ("priority", "asap"),
        ("priority", []),
        ("locale", "not a locale"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_field_is_named_as_the_event_names_it(field, value):
    assert list(read(**{field: value}).errors) == [field]


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (None, "malformed_json"),
        (b"\xff\x00{", "malformed_json"),
        (b"[" * 100_000, "malformed_json"),
        (b"[]", "invalid"),
        (b" " * 11_000_000, "too_large"),
    ],
    ids=["tombstone", "binary", "deep", "list", "huge"],
)
def test_what_is_not_an_event_is_refused(value, code):
    assert Reader().read(Raw(value)).code == code


def test_priority_can_be_lowered_but_not_raised(hub):
    user = hub.user()
    wishes = [("order", "LOW"), ("order", "bulk"), ("order", "normal"), ("offer", "critical")]
    store(*(event(user, event_type=type, priority=priority) for type, priority in wishes))

    queues = Delivery.objects.filter(channel="sms").order_by("id").values_list("queue", flat=True)
    assert list(queues) == ["sms.bulk", "sms.bulk", "sms.high", "sms.bulk"]


def test_an_event_and_a_request_with_the_same_key_are_one_notification(hub):
    user = hub.user()
    hub.post("order", user, idempotency_key="same")

    repeat, misuse = store(
        event(user, idempotency_key="same"), event(user, idempotency_key="same", ride_id=1)
    )

    assert (repeat, misuse.code, Notification.objects.count()) == (
        None,
        "idempotency_key_reused",
        1,
    )


def test_an_event_that_meets_a_bug_is_refused_alone_but_an_outage_refuses_none(hub, monkeypatch):
    user, accept = hub.user(), storing.accept
    errors = {"bug": KeyError, "outage": OperationalError}

    def fragile(producer, submissions):
        for submission in submissions:
            if submission.idempotency_key in errors:
                raise errors[submission.idempotency_key]
        return accept(producer, submissions)

    monkeypatch.setattr(storing, "accept", fragile)
    problems = store(event(user), event(user, idempotency_key="bug"), event(user))

    assert [problem and problem.code for problem in problems] == [None, "internal_error", None]
    assert Notification.objects.count() == 2
    with pytest.raises(OperationalError):
        store(event(user, idempotency_key="outage"))


def test_blank_optional_fields_count_as_absent():
    submission = read(locale="", priority="", timestamp="")
    assert (submission.locale, submission.bulk, submission.occurred_at) == ("", False, None)


BY_ID, BY_GUID = b"\x00\x00\x00\x7b\x22", b"\x01" + bytes(range(16))
AVRO, PROTOBUF = b"\x0aorder\x0442", b"\x00\x0a\x05order\x12\x0242"


def framings(content):
    """The schema's id in front of the content, in either form, or in a header."""
    in_header = Raw.of(content, [("__value_schema_id", BY_GUID)])
    return [Raw(BY_ID + content), Raw(BY_GUID + content), in_header]


@pytest.mark.parametrize("raw", framings(json.dumps(event(ADA)).encode()))
def test_json_that_schema_registry_has_framed_is_read(raw):
    submission = Reader().read(raw)
    assert (submission.type, submission.user_id, submission.data) == ("order", "42", {"text": "hi"})


@pytest.mark.parametrize("raw", [*framings(AVRO), *framings(PROTOBUF), Raw(BY_ID), Raw(b"\x00")])
def test_avro_and_protobuf_are_refused_by_name(raw):
    problem = Reader().read(raw)
    assert problem.code == "malformed_json"
    assert "Avro and Protobuf are not read" in problem.detail


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32-be"])
def test_plain_json_is_not_taken_for_a_frame(encoding):
    assert Reader().read(Raw(json.dumps(event(ADA)).encode(encoding))).type == "order"
