import pytest

from tests.campaigns.desk import Desk


@pytest.fixture
def desk(hub):
    return Desk(hub)
