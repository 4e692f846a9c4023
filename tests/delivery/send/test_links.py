from uuid import uuid4

from django.core.signing import Signer

from notifyhub.delivery.send import links


def test_tokens_are_signed_as_django_signs_them(hub):
    """Links in emails that have been sent depend on this."""
    id = uuid4()
    django = Signer(key=links.link_key(), salt="receipt", sep=".")
    assert links.push_receipt(id) == django.sign(id.hex)
