import json

import pytest

from benchmarks.cases import CASES
from benchmarks.figures import Invalid, Spread, Target, medians, missed
from benchmarks.running import run_case
from benchmarks.sink import Arrival, check_pushes
from tests.support.needs import need_program


def push(token, text):
    return Arrival(0, f"/3/device/{token}", json.dumps({"aps": {"alert": {"body": text}}}))


@pytest.mark.stack
def test_a_drain_counts_what_reached_the_sink_and_not_what_the_rules_stopped():
    need_program("nginx")
    figures = run_case(CASES["drain-rules"], scale=0.002, runs=1)
    assert figures["NotifyHub"]["received by the sink"].median == 50  # of 53 queued
    assert figures["baseline"]["received by the sink"].median == 4


@pytest.mark.parametrize(
    ("arrivals", "fault"),
    [
        ([push("a", "A")], "1 missing"),
        ([push("a", "A"), push("a", "A")], "1 missing, 1 repeated"),
        ([push("a", "A"), push("b", "B"), push("c", "C")], "1 unexpected"),
        ([push("a", "A"), push("b", "A")], "1 with the wrong text"),
    ],
)
def test_a_run_is_void_unless_each_device_got_its_own_push_once(arrivals, fault):
    with pytest.raises(Invalid, match=f": {fault}.$"):
        check_pushes(arrivals, {"a": "A", "b": "B"})


def test_a_target_is_judged_by_the_median():
    ratio = medians([{"case": {"ratio": value}} for value in (40, 11, 14)])["case"]["ratio"]
    assert ratio == Spread(14, 11, 40)
    assert missed({"case": {"ratio": Target(ratio, 15)}})
    assert not missed({"case": {"ratio": Target(ratio, 12)}})
    assert missed({"ratio": Target(ratio, 12, at_most=True)})
