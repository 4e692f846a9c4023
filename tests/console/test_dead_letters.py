import pytest

from notifyhub.delivery.models import Delivery, Event, Replay
from notifyhub.delivery.operations import dead_letters
from tests.console.conftest import words
from tests.support.hub import everywhere

LIST = "/admin/delivery/delivery/"


@pytest.fixture
def letters(hub):
    """The ids of two dead pushes and a dead email. A fourth delivery was sent."""
    hub.catalog(once=everywhere("orders", retry={"attempts": 1}))
    hub.sandbox.fail("apns", error="ServiceUnavailable", times=2)
    hub.sandbox.fail("sendgrid", status=503)
    channels = enumerate(["push", "push", "email", "sms"])
    return [hub.send("once", hub.user(f"u{n}"), channel)["id"] for n, channel in channels][:3]


def statuses():
    return list(Delivery.objects.order_by("id").values_list("status", flat=True))


def test_the_list_shows_causes_and_leads_to_the_story(staff, letters):
    assert staff.listed(LIST) == letters[::-1]
    assert staff.listed(LIST, provider="sendgrid") == staff.listed(LIST, q="u2") == [letters[2]]
    assert staff.listed(LIST, type="once", producer="shop") == letters[::-1]
    assert staff.listed(LIST, type="order") == staff.listed(LIST, producer="other") == []
    assert "apns could not take it: ServiceUnavailable" in staff.text(LIST)
    story = staff.text(f"{LIST}{letters[0]}/change/")
    assert "Replay Discard In the dead-letter queue: every attempt failed." in story


def test_one_who_may_not_read_messages_sees_whose_letter_it_is(hub, member, letters):
    ops = member("Ops")
    assert "once to u1, from shop" in ops.text(f"{LIST}{letters[1]}/change/")

    hub.sandbox.fail("sendgrid", status=503)
    hub.post("once", None, "email", to={"email": "guest@example.com"})
    hub.drain()
    assert "once, from shop" in ops.text(f"{LIST}{Delivery.objects.latest('id').id}/change/")


def test_actions_ask_first_and_log_who_acted(hub, staff, letters):
    question = words(staff.act(LIST, "discard", letters[1], confirmed=""))
    assert "Discard 1 dead letter?" in question
    assert "once to u1, by push" in question
    assert statuses() == ["dead", "dead", "dead", "sent"]

    assert "Replayed 1 dead letter." in words(staff.act(LIST, "replay", letters[0]))
    assert "Discarded 1 dead letter." in words(staff.act(LIST, "discard", letters[1]))
    hub.drain()

    assert statuses() == ["sent", "skipped", "dead", "sent"]
    assert Event.objects.filter(detail__endswith="y staff:sam.").count() == 2


def test_selecting_all_acts_on_what_the_list_shows_and_no_more(staff, letters, monkeypatch):
    staff.act(f"{LIST}?q=u2", "discard", letters[2], select_across="1")
    assert statuses() == ["dead", "dead", "skipped", "sent"]

    monkeypatch.setattr(dead_letters, "PACE", 1)
    answer = staff.act(f"{LIST}?channel=push", "replay", letters[1], select_across="1")

    assert "Replayed 2 dead letters." in words(answer)
    assert Replay.objects.get().filter == {"channel": "push"}


def test_a_viewer_can_neither_replay_nor_discard(log_in, letters):
    viewer = log_in("view_delivery")

    for action in ("replay", "discard"):
        viewer.act(LIST, action, *letters)

    assert viewer.listed(LIST) == letters[::-1]


def test_causes_are_grouped_by_provider_or_by_template_within_the_filter(hub, member, letters):
    broken = {"en": {"sms": {"body": "{{ 1 | divided_by: data.zero }}"}}}
    hub.catalog(broken=everywhere("orders", channels=["sms"]) | {"templates": broken})
    hub.send("broken", hub.user(), data={"zero": 0})
    ops = member("Ops")

    def groups(**query):
        found = ops.get(LIST, query).context["causes"].groups
        return [(group.count, *group.conditions.values()) for group in found]

    assert groups() == [
        (2, "retries_exhausted", "push", "apns"),
        (1, "render_error", "sms", "broken"),
        (1, "retries_exhausted", "email", "sendgrid"),
    ]
    assert groups(q="u0") == [(1, "retries_exhausted", "push", "apns")]
    assert "apns could not take it: ServiceUnavailable" in ops.text(f"{LIST}{letters[0]}/change/")
