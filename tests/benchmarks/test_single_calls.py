import pytest

from benchmarks.single_calls import PRECISION, highest


@pytest.mark.parametrize("capacity", [20, 170, 300, 650, 5000])
def test_the_search_ends_just_below_the_capacity(capacity):
    assert capacity / PRECISION <= highest(lambda rate: rate <= capacity) <= capacity


def test_the_search_ends_if_no_rate_passes():
    assert highest(lambda _: False) == 0
