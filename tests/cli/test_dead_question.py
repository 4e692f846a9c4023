import io
from types import SimpleNamespace

import pytest
from django.utils import timezone

from notifyhub.delivery.models import Delivery
from tests.support.hub import everywhere


@pytest.fixture
def die(hub):
    hub.catalog(once=everywhere("orders", retry={"attempts": 1}))
    hub.sandbox.outage("sendgrid")
    return lambda: hub.send("once", hub.user(), "email")["id"]


def dead():
    return [str(letter.id) for letter in Delivery.objects.filter(status="dead")]


@pytest.mark.parametrize("action", ["Replay", "Discard"])
def test_one_that_dies_while_the_question_is_open_is_left(run, die, monkeypatch, action):
    shown, later = [die(), die()], []

    def answer():
        later.append(die())
        return "y\n"

    monkeypatch.setattr("sys.stdin", SimpleNamespace(readline=answer))

    out = run("dead", action.lower(), "--all", "--ask").out

    assert all(id in out for id in shown)
    assert out.endswith(f"{action} 2 dead letters? [y/N]\n{action}ed 2 dead letters.\n")
    assert dead() == later


@pytest.mark.parametrize("typed", ["", "\n", "no\n"])
def test_anything_but_yes_changes_nothing(run, die, monkeypatch, typed):
    letter = die()
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))

    ran = run("dead", "discard", "--all", "--ask")

    assert (ran.code, ran.err) == (1, "Nothing was changed.")
    assert dead() == [letter]


def test_a_replay_says_how_many_have_expired(run, die):
    Delivery.objects.filter(id=die()).update(expires_at=timezone.now())

    assert "so skipped and not sent: 1." in run("dead", "replay", "--all").out
