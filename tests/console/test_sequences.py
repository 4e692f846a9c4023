"""Marketing's pages for sequences."""

import html

import pytest
from django.contrib.auth.models import Permission

from notifyhub.catalog.models import SequenceEntry, SequenceVersion
from notifyhub.console.models import AuditEntry
from notifyhub.sequences.models import SequencePause
from tests.console.conftest import words
from tests.sequences.conftest import shop  # noqa: F401
from tests.support.forms import filled, submit
from tests.support.hub import everywhere

LIST = "/admin/catalog/sequenceentry/"
SAVE = {"do": "save"}
MARKUP = "\"'><img src=x>"


@pytest.fixture
def marketer(shop, member):  # noqa: F811
    return member("Marketing")


@pytest.fixture
def cart(shop):  # noqa: F811
    return shop


def entry(name="cart"):
    return SequenceEntry.objects.get(section="sequence", key=name)


def page(task, name="cart"):
    return f"{LIST}{entry(name).pk}/{task}/"


def problems(response):
    assert response.status_code == 200
    form = response.context["form"]
    of_steps = {step.number: dict(step.errors) for step in form.steps if step.errors}
    return {**form.errors, **of_steps}


def test_the_page_counts_the_people_at_each_step_and_those_who_met_the_goal(cart, marketer):
    cart.sequence(goal={"event": "bought", "within": "3d"})
    early = [cart.hub.user() for _ in range(3)]
    for user in early:
        cart.leave(user=user)
    cart.after("1h")
    cart.buy(user=early[0])
    cart.leave()

    shown = marketer.text(page("change"))

    assert "Started 4 Waiting 3 Finished 0 Stopped 1 Met the goal 1 25.0%" in shown
    assert "1. Wait 1 hour waiting here 1" in shown
    assert "2. Send first “Hello” by Push sent 3" in shown
    assert "3. Wait 2 hours waiting here 2" in shown
    assert "cart on cart_left 4 4 3 25.0%" in marketer.text(LIST)


def test_the_editor_sets_keeps_and_clears_the_age_of_starting_events(cart, marketer):
    submit(marketer, page("edit"), SAVE | {"age_amount": "12", "age_unit": "h"})
    submit(marketer, page("edit"), SAVE | {"step0-amount": "5"})
    assert entry().definition["start_within"] == "12h"
    assert "cart_left, unless it is over 12 hours old" in marketer.text(page("change"))

    submit(marketer, page("edit"), SAVE | {"age_amount": ""})
    assert "start_within" not in entry().definition


def test_runs_of_an_earlier_version_are_counted_on_its_own_page(cart, marketer):
    cart.leave()
    submit(marketer, page("edit"), SAVE | {"step0-amount": "5"})

    assert "1 waiting run follows an earlier version" in marketer.text(page("change"))
    assert "Wait 1 hour waiting here 1" in marketer.text(page("change"), version=1)
    assert marketer.get(page("change"), {"version": "9" * 30}).status_code == 404
    logged = AuditEntry.objects.get()
    assert (logged.actor, logged.action) == ("marketing", "changed sequence")
    assert logged.detail == "cart: Step 1 from Wait 1 hour to Wait 5 hours"


def test_saving_untouched_changes_nothing_whatever_the_file_had(cart, marketer):
    where = [
        {"field": "attributes.orders", "op": "gt", "value": 5},
        {"field": "attributes.plan", "op": "in", "value": ["a,b", "c"]},
        {"field": "email", "op": "exists", "value": False},
    ]
    waits = [{"wait": each} for each in ("24h", "1d", "90m", "500ms", {"until": "00:00"})]
    last = {"send": "second", "unless": "opened", "where": where}
    for key in ("{{data.cart}}", "{{ data.shop }}:{{ data.cart | downcase }}", ""):
        goal = {"event": "paid", "within": "36h"}
        cart.sequence({"send": "first"}, *waits, last, key=key, goal=goal, enabled=bool(key))
        before = SequenceVersion.objects.count()

        moved = submit(marketer, page("edit"), {"do": "down 0"})
        back = submit(marketer, moved, {"do": "up 1"})

        assert "Nothing changed" in words(submit(marketer, back, SAVE, follow=True))
        assert SequenceVersion.objects.count() == before


@pytest.mark.parametrize(
    ("changes", "where", "text"),
    [
        ({"step0-amount": ""}, 1, "Give a number."),
        ({"step0-amount": "0"}, 1, "greater than or equal to 1"),
        ({"step2-amount": "400", "step2-unit": "d"}, 3, "longer than the limit of 366d"),
        ({"step2-how": "until", "step2-until": "25:00"}, 3, "not a time of day"),
        ({"step1-send": ""}, 2, "Choose a type."),
        ({"step1-unless": "opened"}, 2, "no step before this one sends"),
        ({"step3-where.field": "locale", "step3-where.op": "near"}, 4, "Row 1: "),
        ({"stop_on.name": ["bought", "cart_left"]}, "stop_on", "has the starting event"),
        ({"stop_on.name": ["a", "a"]}, "stop_on", "the same thing twice"),
        ({"start_on": "x" * 101}, "start_on", "1 to 100"),
        ({"start_on": "a\0"}, "start_on", "Null characters"),
        ({"run_key": "{{ user.id }}"}, "run_key", "can use only data"),
        ({"goal_event": "cart_left"}, "goal_event", "is the starting event"),
        ({"goal_event": "paid", "goal_amount": ""}, "goal_amount", "A goal needs this."),
        ({"goal_event": "paid", "goal_amount": "9999"}, "goal_amount", "longer than the limit"),
        ({"step1-kind": [], "step3-kind": []}, "__all__", "A sequence needs a step that sends."),
    ],
)
def test_a_mistake_is_shown_where_it_is_and_nothing_is_lost(marketer, changes, where, text):
    reply = submit(marketer, page("edit"), SAVE | {"run_key": "basket"} | changes)

    assert list(problems(reply)) == [where]
    assert text in words(reply)
    assert filled(reply)["run_key"] == [changes.get("run_key", "basket")]
    assert SequenceVersion.objects.count() == 1
    assert not AuditEntry.objects.exists()


def test_a_new_sequence_cannot_take_the_name_of_another(marketer):
    new = SAVE | {"start_on": "joined", "step1-send": "offer"}

    assert "exists already" in words(submit(marketer, f"{LIST}add/", new | {"key": "cart"}))
    assert "key" in problems(submit(marketer, f"{LIST}add/", new | {"key": "a b"}))
    assert SequenceVersion.objects.count() == 1


def test_the_second_of_two_editors_sees_the_first_ones_work_before_replacing_it(marketer, member):
    mine = marketer.get(page("edit"))
    submit(member("Marketing", "kim"), page("edit"), SAVE | {"step0-amount": "7"})
    mine = submit(marketer, mine, {"do": "remove 0"})

    warned = submit(marketer, mine, SAVE)

    assert "While you were editing, kim saved this" in words(warned)
    assert "Step 1 Wait 7 hours" in words(warned)
    assert entry().definition["steps"][0] == {"wait": "7h"}
    assert submit(marketer, warned, SAVE).status_code == 302
    assert entry().definition["steps"][0] == {"send": "first"}


@pytest.mark.parametrize("command", ["", "up", "up 4", "remove -1", "wait 5", "send ²", "fly 1"])
def test_a_button_that_the_form_lacks_is_refused(marketer, command):
    assert submit(marketer, page("edit"), {"do": command}).status_code == 400


def test_a_full_sequence_offers_no_more_steps(cart, marketer):
    cart.sequence(*[{"wait": "1h"}, {"send": "first"}] * 25)

    assert "+ Wait" not in marketer.text(page("edit"))
    assert submit(marketer, page("edit"), SAVE | {"step48-amount": "2"}).status_code == 302
    assert entry().definition["steps"][48:] == [{"wait": "2h"}, {"send": "first"}]


@pytest.mark.parametrize(
    "reserved",
    [
        everywhere("security"),
        everywhere("orders", sensitive=["code"]),
        everywhere("orders", digest={"window": "5m"}),
        everywhere("orders") | {"channels": ["push"], "fallback": [{"channel": "sms"}]},
    ],
)
def test_marketing_cannot_send_what_a_campaign_could_not(cart, marketer, reserved):
    cart.hub.catalog(special=reserved)
    change = SAVE | {"step1-send": "special"}
    assert "You cannot send special." in words(submit(marketer, page("edit"), change))

    form = filled(marketer.get(page("edit")))
    cart.sequence({"send": "special"})
    assert "you may not change or pause it" in marketer.text(page("change"))
    for task in ("edit", "pause", "resume"):
        assert marketer.post(page(task), form | SAVE | {"confirmed": "1"}).status_code == 403

    marketer.user.user_permissions.add(Permission.objects.get(codename="change_critical"))
    assert submit(marketer, page("edit"), SAVE | {"start_on": "other"}).status_code == 302


def test_only_a_post_pauses_or_resumes(cart, marketer):
    cart.leave()
    marketer.get(page("pause"))
    assert not SequencePause.objects.exists()

    paused = marketer.post(page("pause"), {"confirmed": "yes"}, follow=True)
    assert "Paused by staff:marketing" in words(paused)
    cart.after("2h")
    assert "1 run is waiting" in marketer.text(page("resume"))
    assert cart.made() == []

    marketer.post(page("resume"), {"confirmed": "yes"})
    cart.after("1s")
    assert cart.made() == ["first"]


def test_names_and_conditions_stay_text(cart, staff):
    where = [{"field": "attributes.plan", "op": "eq", "value": MARKUP}]
    steps = [{"send": "first", "where": where}, {"wait": "1h"}, {"send": "second"}]
    cart.sequence(*steps, start_on=MARKUP, stop_on=[f"{MARKUP}!"])
    cart.event(MARKUP, cart=MARKUP)
    cart.after("1s")
    cart.event(f"{MARKUP}!", cart=MARKUP)
    runs = "/admin/sequences/sequencerun/"
    (person,) = staff.listed("/admin/preferences/recipient/")
    urls = [LIST, page("change"), page("edit"), runs, f"{runs}{cart.run()['id']}/change/"]

    answers = [staff.get(url) for url in (*urls, f"/admin/preferences/recipient/{person}/change/")]
    answers.append(submit(staff, page("edit"), SAVE | {"step0-send": MARKUP, "goal_event": MARKUP}))

    for answer in answers:
        assert MARKUP in html.unescape(answer.text), answer.request
        assert "<img src=x" not in answer.text, answer.request
