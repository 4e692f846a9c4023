"""Replaying or discarding touches what its question showed, and the answer says what came of it."""

from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from notifyhub.delivery.models import Delivery
from notifyhub.delivery.operations import dead_letters
from notifyhub.producers.keys import create_key
from tests.console.test_support_browser import press
from tests.support.hub import everywhere

LIST = "/admin/delivery/delivery/"


@pytest.fixture
def die(hub):
    """Has this many die, by a template's fault, so that no breaker opens. Returns their ids."""
    broken = {"en": {"sms": {"body": "{{ 1 | divided_by: data.zero }}"}}}
    hub.catalog(broken=everywhere("orders", channels=["sms"]) | {"templates": broken})

    def die(count, user=None):
        made = [hub.send("broken", user or hub.user(), data={"zero": 0}) for _ in range(count)]
        return [delivery["id"] for delivery in made]

    return die


def dead():
    return [str(letter.id) for letter in Delivery.objects.filter(status="dead").order_by("id")]


def ask(page, button, question):
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#content")).to_contain_text(question)


def test_the_page_is_titled_dead_letters(console, die):
    die(1)
    page = console("Ops", LIST)

    expect(page.get_by_role("heading", level=1)).to_have_text("Dead letters")
    assert page.title().startswith("Dead letters")


@pytest.mark.parametrize("verb", ["Discard", "Replay"])
def test_those_that_die_while_the_question_is_open_are_left(console, die, verb):
    die(7)
    page = console("Ops", LIST)
    ask(page, f"{verb} all", f"{verb} 7 dead letters?")
    later = die(4)

    press(page, verb)

    expect(page.get_by_text(f"{verb}ed 7 dead letters.")).to_be_visible()
    assert dead() == later


def test_a_replay_that_goes_on_in_the_background_leaves_them_too(hub, console, die, monkeypatch):
    monkeypatch.setattr(dead_letters, "PACE", 2)
    die(3)
    page = console("Ops", LIST)
    ask(page, "Replay all", "Replay 3 dead letters?")
    later = die(2)
    press(page, "Replay")
    expect(page.get_by_text("The last 1 follow in the background.")).to_be_visible()

    Delivery.objects.filter(status="queued").update(status="sent")
    dead_letters.continue_replays()

    assert dead() == later


@pytest.mark.parametrize("query", ["producer=billing", "q=ada"])
def test_a_group_keeps_the_lists_filter_and_search(hub, console, die, query):
    others = die(5)
    ada = hub.user("ada")
    hub.key = create_key("billing", ["send", "read"])
    die(2, ada)
    page = console("Ops", f"{LIST}?{query}")

    ask(page, "Discard", "Discard 2 dead letters?")
    press(page, "Discard")

    expect(page.get_by_text("Discarded 2 dead letters.")).to_be_visible()
    assert dead() == others


def test_the_answer_counts_those_that_someone_else_dealt_with_and_that_died_again(
    hub, console, die
):
    first, *_ = die(3)
    page = console("Ops", LIST)
    ask(page, "Discard all", "Discard 3 dead letters?")
    dead_letters.replay({"ids": [first]}, "kim")
    hub.drain()

    press(page, "Discard")

    answer = page.get_by_text("Discarded 2 dead letters.")
    expect(answer).to_contain_text("by someone else meanwhile: 1.")
    assert dead() == [first]


def test_a_death_that_is_committed_late_stops_the_action(console, die):
    die(2)
    page = console("Ops", LIST)
    ask(page, "Discard all", "Discard 2 dead letters?")
    Delivery.objects.filter(id__in=die(1)).update(updated_at=timezone.now() - timedelta(hours=1))

    press(page, "Discard")

    expect(page.get_by_text("Nothing was changed: more have died")).to_be_visible()
    assert len(dead()) == 3


def test_a_replay_says_how_many_will_not_be_sent_and_how_many_may_arrive_twice(console, die):
    *expired, uncertain, _ = die(4)
    Delivery.objects.filter(id__in=expired).update(expires_at=timezone.now())
    Delivery.objects.filter(id=uncertain).update(reason="outcome_unknown")
    page = console("Ops", LIST)
    cautions = "so skipped and not sent: 2. Perhaps sent already, so may arrive twice: 1."

    ask(page, "Replay all", cautions)
    press(page, "Replay")

    expect(page.get_by_text("Replayed 4 dead letters.")).to_contain_text(cautions)


def test_there_is_no_question_about_none(console, die):
    die(1)
    page = console("Ops", LIST)
    dead_letters.discard({}, "kim")

    page.get_by_role("button", name="Replay all").click()

    expect(page.get_by_text("have been replayed or discarded already")).to_be_visible()
