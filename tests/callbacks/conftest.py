from ipaddress import ip_network

import pytest

from tests.callbacks.endpoints import Endpoint


@pytest.fixture
def endpoints():
    """Makes servers on loopback."""
    made = []

    def make(**options):
        made.append(Endpoint(**options))
        return made[-1]

    yield make
    for endpoint in made:
        endpoint.close()


@pytest.fixture
def endpoint(endpoints, settings):
    """A server that webhooks are allowed to reach."""
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1/32")]
    return endpoints()
