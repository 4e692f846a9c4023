import pytest

from tests.support.hub import everywhere


@pytest.fixture(autouse=True)
def _types(hub):
    hub.catalog(
        note=everywhere("orders", channels=["in_app"]),
        ride=everywhere("orders", channels=["in_app"], apps=["rider"], expires_after="3m"),
        deal=everywhere("offers", channels=["in_app"]),
    )
