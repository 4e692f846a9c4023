from urllib.parse import urlsplit

import pytest
from django.test import Client

from notifyhub.delivery.send.links import preferences_url
from preferences.models import ConsentChange, Recipient


def settings_path(user):
    return urlsplit(preferences_url(Recipient.objects.get(external_id=user["id"]).pk)).path


def consent_log(source):
    return list(ConsentChange.objects.filter(source=source).values_list("setting", "after"))


def change_elsewhere(hub, user, **preferences):
    assert hub.api("PATCH", f"/users/{user['id']}/preferences", preferences).status_code == 200


@pytest.fixture
def visitor():
    """No cookies and no login, and held to Django's CSRF checks."""
    return Client(enforce_csrf_checks=True)
