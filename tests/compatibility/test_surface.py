"""Today's tree against the record of each release's public surface, which surface.py wrote."""

import inspect
import json
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.campaigns.desk import Desk
from tests.compatibility import surface
from tests.monitoring.conftest import sum_up_all

# For each count of values that an argument took, the counts that still allow it.
WIDER = {"0": "0?*", "1": "1?+*", "?": "?*", "+": "+*"}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("surface-*.json")), ids=lambda p: p.stem)
def released(request):
    return json.loads(request.param.read_text())


def accepts(new, old):
    """Whether every call that fits the signature `old` also fits `new`, with the same meaning."""
    now, was = (inspect.signature(eval(f"lambda {text[1:-1]}: 0")) for text in (new, old))
    given = was.parameters.values()
    starred = {each.kind for each in given if each.kind.name.startswith("VAR_")}
    by_place = [each.name for each in given if each.kind.name.startswith("POSITIONAL_")]
    only_by_place = [each for each in given if each.kind == each.POSITIONAL_ONLY]
    by_name = [each for each in given if each.kind not in {*starred, each.POSITIONAL_ONLY}]
    try:
        for keywords in (by_name, [each for each in by_name if each.default is each.empty]):
            now.bind(*only_by_place, **{each.name: 0 for each in keywords})
        places = list(now.bind_partial(*by_place).arguments)
    except TypeError:
        return False
    kinds = {each.kind for each in now.parameters.values()}
    return starred <= kinds and places[len(only_by_place) :] == by_place[len(only_by_place) :]


def broken_names(old, describe):
    def holds(was, now):
        if now is None or was == "attribute":
            return now is not None
        return accepts(now, was) if was[0] == now[0] == "(" else now == was

    found = {name: (was, describe(name)) for name, was in old.items()}
    return [
        f"{name}: {was} is now {now}" for name, (was, now) in found.items() if not holds(was, now)
    ]


def broken_commands(old, new):
    for command, arguments in old.items():
        if command not in new:
            yield f"{command} is gone"
            continue
        for name in sorted(arguments.keys() | new[command].keys()):
            was, now = arguments.get(name), new[command].get(name)
            if now is None:
                yield f"{command} {name} is gone"
            elif now.get("required") and not (was or {}).get("required"):
                yield f"{command} {name} is now required"
            elif was and now["values"] not in WIDER.get(was["values"], [was["values"]]):
                yield f"{command} {name} takes another number of values"
            elif (
                was and "choices" in now and not {*was.get("choices", [None])} <= {*now["choices"]}
            ):
                yield f"{command} {name} allows less"


def test_python_names_import_and_take_the_released_calls(released):
    assert broken_names(released["python"], surface.describe) == []


def test_commands_take_the_released_arguments(released):
    assert list(broken_commands(released["commands"], surface.commands())) == []


def test_tasks_keep_their_names_and_arguments(released):
    assert broken_names(released["tasks"], surface.tasks().get) == []


@pytest.mark.parametrize("part", ["queues", "routes", "variables"])
def test_no_name_is_gone(released, part):
    assert {*released[part]} - {*getattr(surface, part)()} == set()


def test_a_providers_file_may_name_the_released_adapters(released, settings):
    assert released["adapters"].items() <= settings.ADAPTERS.items()


def test_metrics_keep_their_names_and_labels(released, hub):
    # Some metrics appear only after an error or a campaign.
    hub.sandbox.fail("apns", error="Unregistered")
    hub.send("order", hub.user(), "push")
    desk = Desk(hub)
    desk.people(1)
    desk.launch()
    desk.work()
    sum_up_all()

    text = hub.client.get("/metrics", headers={"Authorization": f"Bearer {hub.key}"}).text

    labels = {
        sample.name.removesuffix("_count"): {*sample.labels}
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    promised = {name: {*names} for name, names in released["metrics"].items()}
    assert {name: labels.get(name) for name in promised} == promised


@pytest.mark.parametrize(
    ("new", "is_compatible"),
    [
        ("(a, b=..., *, c=..., **more)", True),
        ("(a, b=..., d=..., c=..., *, e=..., **more)", True),
        ("(a, b, *, c=..., **more)", False),
        ("(a, d=..., b=..., *, c=..., **more)", False),
        ("(a, *, b=..., c=..., **more)", False),
        ("(z, b=..., *, c=..., **more)", False),
        ("(a, b=..., *, c=..., d, **more)", False),
        ("(a, b=..., *, c=...)", False),
    ],
)
def test_the_comparison_of_signatures_tells_a_break_from_an_addition(new, is_compatible):
    assert accepts(new, "(a, b=..., *, c=..., **more)") == is_compatible


@pytest.mark.parametrize(
    "name",
    ["notifyhub.gone:Client", "notifyhub.client:Gone", "notifyhub.client:Client.gone"],
)
def test_a_missing_module_name_or_member_is_a_break(name):
    assert broken_names({name: "attribute"}, surface.describe) == [f"{name}: attribute is now None"]


@pytest.mark.parametrize(
    ("arguments", "complaints"),
    [
        ({"--to": {"values": "+"}, "--new": {"values": "0"}}, []),
        ({}, ["send --to is gone"]),
        ({"--to": {"values": "0"}}, ["send --to takes another number of values"]),
        ({"--to": {"values": "1", "required": True}}, ["send --to is now required"]),
        ({"--to": {"values": "1", "choices": ["a"]}}, ["send --to allows less"]),
    ],
)
def test_the_comparison_of_commands_tells_a_break_from_an_addition(arguments, complaints):
    old = {"send": {"--to": {"values": "1", "choices": ["a", "b"]}}}

    assert list(broken_commands(old, {"send": arguments})) == complaints
