"""The catalog's `sequences`."""

import pytest

from notifyhub.catalog import store
from notifyhub.catalog.applying import apply_text, dump
from notifyhub.catalog.checks import touches_critical
from notifyhub.catalog.models import Section, SequenceVersion
from notifyhub.core.configfile import ConfigError
from notifyhub.sequences import controls
from tests.support.hub import everywhere

FILE = """\
sequences:
  cart:
    start_on: left
    stop_on: [bought]
    key: "{{ data.cart }}"
    goal: {event: bought, within: 3d}
    steps:
      - wait: 24h
      - send: offer
      - wait: {until: "10:00"}
      - send: order
        unless: clicked
        where: [{field: attributes.plan, op: ne, value: free}]
"""
EDITED = {"start_on": "left", "steps": [{"send": "order"}]}


@pytest.fixture(autouse=True)
def types(hub):
    hub.catalog(
        text=everywhere("orders", channels=["sms"]),
        order=everywhere("orders", sensitive=["card.number"]),
    )


def mistakes(text):
    with pytest.raises(ConfigError) as error:
        apply_text(text)
    return error.value.problems


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("send: offer", "send: ofer", 9, "steps[1].send: there is no type ofer; did you mean"),
        (FILE[FILE.index("      - send") :], "", 7, "steps: needs a step that sends"),
        ("send: offer", "wait: 1h", 12, "no step before this one sends"),
        ("send: offer", "send: text", 12, "can never hold: text goes by sms"),
        ('      - wait: {until: "10:00"}\n', "", 11, "needs a wait before it"),
        ("unless: clicked", "unless: read", 12, "'delivered', 'opened' or 'clicked'"),
        ("[bought]", "[bought, left]", 4, "each run would stop as it starts"),
        ("[bought]", "[bought, bought]", 4, "names the same thing twice"),
        ("[bought]", str([f"e{n}" for n in range(21)]), 4, "at most 20 events"),
        ("event: bought", "event: left", 6, "each run would meet it as it starts"),
        (", within: 3d", "", 6, "goal.within: is required"),
        ("start_on: left", "start_on: ''", 3, "1 to 100 printable characters"),
        ("start_on: left", "start_on: left\n    stops_on: x", 4, "did you mean stop_on?"),
        ("data.cart }}", "data.cart | nope }}", 5, "nope"),
        ("data.cart }}", "cart }}", 5, "unknown variable cart"),
        ("data.cart", "user.id", 5, "can use only data, not user"),
        ("{{ data.cart }}", "cart_id", 5, "is the same for every event"),
        ("data.cart", "data.card.number", 5, "cannot use card.number, which is sensitive in order"),
        ("data.cart", "data.card", 5, "cannot use card.number"),
        ("op: ne", "op: not", 13, 'steps[3].where[0].op: Unknown operator "not"'),
        ("[{field: attributes.plan, op: ne, value: free}]", "[]", 13, "1 to 50 conditions"),
        ("24h", "soon", 8, "is not a duration"),
        ("24h", "0s", 8, "longer than zero"),
        ("24h", "367d", 8, "the limit of 366d"),
        ('"10:00"', '"25:00"', 10, "is not a time of day"),
        ("until:", "till:", 10, "takes a duration"),
        ("- send: offer", "  send: offer", 8, "needs either wait or send"),
        ("24h", "24h\n        unless: opened", 8, "unless and where belong to a send"),
        ("      - wait: 24h\n", "      - wait: 24h\n" * 48, 7, "at most 50 steps"),
    ],
)
def test_a_sequence_that_cannot_work_is_refused_with_its_line(old, new, line, said):
    [problem] = mistakes(FILE.replace(old, new))

    assert problem.startswith(f"catalog, line {line}: sequences.cart.")
    assert said in problem
    assert not SequenceVersion.objects.exists()


def test_unless_may_be_said_of_any_message_that_can_be_the_last():
    maybe = "      - {send: text, where: [{field: phone, op: exists}]}\n      - wait: {"
    assert apply_text(FILE.replace("      - wait: {", maybe))


@pytest.mark.parametrize(("count", "said"), [(21, "start at most 20"), (201, "have at most 200")])
def test_sequences_are_limited_in_number(count, said):
    one = "{start_on: a, steps: [send: order]}"
    problems = mistakes("sequences:\n" + "".join(f"  s{n}: {one}\n" for n in range(count)))

    assert said in problems[0]


def test_a_type_cannot_be_changed_or_removed_so_as_to_break_a_sequence(hub):
    apply_text(FILE)
    with pytest.raises(ConfigError, match=r"sequences.cart.steps\[3\].unless: can never hold"):
        hub.catalog(offer=everywhere("offers", channels=["sms"]))

    apply_text("types: {}\nsequences: {}")
    assert {(Section.TYPE, "offer"), (Section.SEQUENCE, "cart")} <= store.stored_entries().keys()


def test_a_dump_applies_with_no_change_and_keeps_hours_apart_from_days():
    apply_text(FILE.replace("      - send: offer", "      - wait: 1d\n      - send: offer"))

    assert "    steps:\n    - wait: 24h\n    - wait: 1d\n" in dump()
    assert apply_text(dump()) == []
    assert SequenceVersion.objects.count() == 1


def test_a_dry_run_shows_the_difference_and_only_a_change_makes_a_version():
    apply_text(FILE)
    [change] = apply_text(FILE.replace("24h", "2h"), dry_run=True)
    assert (change.label, change.action) == ("sequence cart", "change")
    assert [line for line in change.difference() if line[0] in "+-"] == [
        "-- wait: 24h",
        "+- wait: 2h",
    ]
    assert SequenceVersion.objects.count() == 1

    apply_text(FILE.replace("24h", "2h"))
    assert SequenceVersion.objects.latest("number").number == 2


def test_an_edit_in_the_console_is_kept_and_conflicts_with_a_changed_file():
    apply_text(FILE)
    controls.save("cart", EDITED, author="mia")

    assert [change.action for change in apply_text(FILE)] == ["keep"]
    [problem] = mistakes(FILE.replace("24h", "2h"))
    assert "line 2: sequences.cart: the sequence cart was also edited" in problem
    apply_text(FILE, force=True)
    authors = SequenceVersion.objects.order_by("number").values_list("author", flat=True)
    assert list(authors) == ["catalog apply", "mia", "catalog apply"]


def test_an_edit_has_the_same_checks():
    with pytest.raises(ConfigError, match="there is no type gone"):
        controls.save("cart", EDITED | {"steps": [{"send": "gone"}]}, author="mia")


@pytest.mark.parametrize(("type", "critical"), [("alert", True), ("order", False)])
def test_a_sequence_that_sends_a_critical_type_counts_as_critical(type, critical):
    controls.save("cart", EDITED | {"steps": [{"send": type}]}, author="mia")

    assert touches_critical(store.stored_entries(), [(Section.SEQUENCE, "cart")]) == critical
