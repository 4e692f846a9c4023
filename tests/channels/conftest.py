from contextlib import closing

import pytest
import yaml
from django.conf import settings as django_settings
from django.utils.module_loading import import_string

from notifyhub.providers.config import load_providers
from notifyhub.providers.transport import Transport
from tests.channels.samples import PUBLIC_URL


@pytest.fixture
def make(sandbox, settings, tmp_path):
    """Builds a vendor's adapter for the sandbox. An option given as None is left out."""
    settings.PUBLIC_URL = PUBLIC_URL
    sandbox.set_public_url(PUBLIC_URL, post=False)

    def make(vendor, **changes):
        entry = {
            key: str(sandbox.providers_file.parent / value) if key.endswith("_file") else value
            for key, value in (sandbox.options(vendor) | changes).items()
            if value is not None
        }
        channel = import_string(django_settings.ADAPTERS[vendor]).channel
        path = tmp_path / "providers.yaml"
        path.write_text(yaml.safe_dump({channel: [entry]}))
        return load_providers(path)[0]

    return make


@pytest.fixture
def transport():
    with closing(Transport()) as transport:
        yield transport
