"""Changing the secret key, with the old one kept and without."""

from urllib.parse import urlsplit

import pytest
from django.db import connection
from standardwebhooks import Webhook

from notifyhub.callbacks.tasks import tidy_outbox
from notifyhub.delivery.send import links
from tests.callbacks.endpoints import logged, skip_some, subscribe
from tests.delivery.receipts.test_reconcile import after, lose_the_answer
from tests.delivery.rules.test_digests import clock, close, like  # noqa: F401


@pytest.fixture
def rotate(settings):
    def rotate(keep=True):
        settings.SECRET_KEY_FALLBACKS = [settings.SECRET_KEY] if keep else []
        settings.SECRET_KEY += "-next"
        links.link_key.cache_clear()  # as a restart would
        links._signer.cache_clear()

    return rotate


def test_tokens_last_while_the_old_key_is_kept_and_links_for_ever(hub, rotate):
    issued = hub.token(hub.user())

    rotate()
    assert hub.api("GET", "/me/inbox", key=issued["token"]).status_code == 200

    rotate(keep=False)
    assert hub.api("GET", "/me/inbox", key=issued["token"]).status_code == 401
    assert hub.client.get(urlsplit(issued["preferences_url"]).path).status_code == 200


def test_an_open_digest_goes_on_gathering(hub, clock, rotate):  # noqa: F811
    user = hub.user()
    like(hub, user, "Ana")
    hub.drain()

    rotate()
    like(hub, user, "Bo")

    assert close(hub, clock) == ["Ana 2 2"]


def test_a_text_whose_answer_was_lost_is_still_recognised(hub, rotate):
    hub.sandbox.fate(None, silent=True)
    lose_the_answer(hub, "twilio", "accept_then_drop", hub.user())

    rotate()
    after(hub, 61)

    assert len(hub.sandbox.messages()) == 1


def test_webhook_secrets_are_encrypted_and_move_to_the_new_key(hub, endpoint, rotate, settings):
    webhook = subscribe(hub, endpoint.url)
    secrets = [
        webhook["secret"],
        hub.api("POST", f"/webhooks/{webhook['id']}/secret").json()["secret"],
    ]
    with connection.cursor() as cursor:
        cursor.execute("SELECT row::text FROM callbacks_subscription AS row")
        [(stored,)] = cursor.fetchall()
    assert not any(secret.removeprefix("whsec_")[:20] in stored for secret in secrets)

    def verified():
        skip_some(hub)
        assert len(endpoint.hear()) == 1
        headers, body = endpoint.requests[-1]
        return all(Webhook(secret).verify(body, headers) for secret in secrets)

    rotate()
    assert verified()
    tidy_outbox()
    settings.SECRET_KEY_FALLBACKS = []
    assert verified()


def test_with_its_key_lost_a_webhook_waits_and_says_why(hub, endpoint, rotate):
    lost = subscribe(hub, endpoint.url)
    rotate(keep=False)
    tidy_outbox()
    subscribe(hub, endpoint.url)
    skip_some(hub)

    assert len(endpoint.hear()) == 1
    [event] = logged(hub, lost)
    assert (event["status"], event["last_error"]) == ("pending", "secret_unreadable")

    hub.api("POST", f"/webhooks/{lost['id']}/secret")
    hub.api("POST", f"/webhooks/{lost['id']}/replay", {"status": "pending"})
    assert len(endpoint.hear()) == 1
