import pytest

from notifyhub.providers.outcomes import Result
from tests.channels.samples import arrival, send


@pytest.fixture(params=["apns", "fcm"])
def adapter(request, make):
    return make(request.param)


def size(push):
    return len(push.raw.replace(push.to, "").encode())


def test_a_thousand_chinese_characters_arrive_intact(adapter, sandbox):
    assert arrival(adapter, sandbox, text="漢" * 1000).body == "漢" * 1000


@pytest.mark.parametrize("character", ["😀", '"', "\x01", "a"])
def test_a_long_body_is_cut_between_characters_and_no_shorter_than_needed(
    adapter, sandbox, character
):
    push = arrival(adapter, sandbox, title="Kept", text=character * 5000)
    assert push.title == "Kept"
    assert push.body == character * (len(push.body) - 1) + "…"
    assert 4090 < size(push) <= 4096


def test_a_title_is_cut_when_dropping_the_body_is_not_enough(adapter, sandbox):
    push = arrival(adapter, sandbox, title="😀" * 1500)
    assert push.title.endswith("😀…")
    assert size(push) <= 4096


def test_data_is_never_cut(adapter, sandbox):
    outcome = send(adapter, data={"blob": "x" * 4096})
    assert (outcome.result, outcome.code) == (Result.BAD_MESSAGE, "too_large")
    assert sandbox.requests() == []
