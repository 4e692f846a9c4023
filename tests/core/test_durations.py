from datetime import timedelta

import pytest

from notifyhub.core.durations import format_duration, parse_duration, parse_rate


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("500ms", 0.5), ("30s", 30), ("5m", 300), (" 1.5 h ", 5400), ("7d", 604800), ("0s", 0)],
)
def test_durations_are_read_and_written_back(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)
    assert parse_duration(format_duration(parse_duration(text))) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["", 30, "-5m", "5M", "1h30m", "1e9s", "٥s", None])
def test_anything_else_is_refused_with_an_example(text):
    with pytest.raises(ValueError, match="write it like 500ms"):
        parse_duration(text)


def test_a_duration_has_a_limit():
    with pytest.raises(ValueError, match="limit of 3650d"):
        parse_duration("999999999d")


def test_the_largest_whole_unit_is_written():
    assert [format_duration(timedelta(minutes=m)) for m in (90, 120, 2880)] == ["90m", "2h", "2d"]


def test_rates_are_per_second_and_above_zero():
    assert (parse_rate("100/s"), parse_rate("600 / m")) == (100, 10)
    for text in ("0/s", "100", "fast"):
        with pytest.raises(ValueError, match="not a rate"):
            parse_rate(text)
