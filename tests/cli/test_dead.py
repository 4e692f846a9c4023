from uuid import uuid4

import pytest

from notifyhub.delivery.models import Delivery, Event
from tests.support.hub import everywhere


@pytest.fixture
def letters(hub):
    """The ids of a dead push and a dead email."""
    hub.catalog(once=everywhere("orders", retry={"attempts": 1}))
    hub.sandbox.fail("apns", error="ServiceUnavailable")
    hub.sandbox.fail("sendgrid", status=503)
    return [hub.send("once", hub.user(), channel)["id"] for channel in ("push", "email")]


def statuses():
    return list(Delivery.objects.order_by("id").values_list("status", flat=True))


def test_list_has_one_whole_line_a_letter_and_takes_each_filter(run, letters):
    push, email = letters

    def listed(*flags):
        return [line.split()[0] for line in run("dead", "list", *flags).out.splitlines()[1:]]

    assert listed() == listed("--type", "once", "--since", "1h") == [email, push]
    assert listed("--producer", "shop", "--reason", "retries_exhausted") == [email, push]
    assert listed("--channel", "push") == listed("--provider", "apns") == listed(push) == [push]
    assert listed("--until", "1h") == listed("--since", "2999-01-01T00:00Z") == []
    assert listed("--reason", "render_error") == listed("--producer", "other") == []
    assert run("dead", "list", push).out.endswith("apns could not take it: ServiceUnavailable\n")
    assert listed("--limit", 1) == [email]
    assert "1 of 2" in run("dead", "list", "--limit", 1).err


def test_replay_by_id_sends_it_and_discard_by_filter_gives_up(hub, run, letters):
    assert run("dead", "replay", letters[0]).out == "Replayed 1 dead letter.\n"
    assert run("dead", "discard", "--channel", "email").out == "Discarded 1 dead letter.\n"
    hub.drain()

    assert statuses() == ["sent", "skipped"]
    assert [message.vendor for message in hub.sandbox.messages()] == ["apns"]
    assert Event.objects.filter(detail="Replayed by the command line.").count() == 1


@pytest.mark.parametrize(("action", "status"), [("replay", "queued"), ("discard", "skipped")])
def test_only_all_acts_on_everything(run, letters, action, status):
    assert "--all" in run("dead", action).err
    assert " 0 dead letters" in run("dead", action, "--type", "").out  # an unset shell variable
    assert "offset" in run("dead", action, "--since", "2020-01-01T09:00").err
    stranger = uuid4()
    mistyped = run("dead", action, letters[0], stranger)
    assert mistyped.code == 1
    assert f"{stranger} is not" in mistyped.err
    assert statuses() == ["dead", "dead"]

    assert " 2 dead letters" in run("dead", action, "--all").out
    assert statuses() == [status, status]
