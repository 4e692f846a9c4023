import pytest

from notifyhub.providers.messages import Attachment
from notifyhub.providers.outcomes import Result
from tests.channels.samples import arrival, send

UNSUBSCRIBE_URL = "https://notify.example.com/u/" + "aB3_-." * 40


@pytest.fixture(params=["sendgrid", "smtp"])
def adapter(request, make):
    return make(request.param)


def test_both_parts_arrive(adapter, sandbox):
    html = f"<p>{'é' * 2000}</p>"
    email = arrival(adapter, sandbox, text="Hello", html=html)
    assert (email.text, email.html) == ("Hello", html)


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("Hi\r\nBcc: eve@example.com", "Hi Bcc: eve@example.com"),
        ("a\u2028b\x85c\x00d\x0be", "a b c d e"),
        ("=?utf-8?q?a=0D=0ABcc:_eve@example.com?=", None),
        ("O'Brien & <Co>", None),
        ("¡Tu pedido está en camino! 😀 " * 9 + "Fin", None),
        ("x" * 3000, None),
    ],
    ids=lambda text: ascii(text)[:30],
)
def test_a_subject_stays_one_header(adapter, sandbox, subject, expected):
    email = arrival(adapter, sandbox, subject=subject)
    assert email.subject == (expected or subject)
    assert "bcc" not in email.headers


def test_marketing_email_has_one_click_unsubscribe(adapter, sandbox):
    email = arrival(adapter, sandbox, unsubscribe_url=UNSUBSCRIBE_URL)
    assert email.headers["list-unsubscribe"] == f"<{UNSUBSCRIBE_URL}>"
    assert email.headers["list-unsubscribe-post"] == "List-Unsubscribe=One-Click"
    assert f"<{UNSUBSCRIBE_URL}>" in email.raw
    assert "list-unsubscribe" not in arrival(adapter, sandbox).headers


def test_a_template_may_choose_the_sender(adapter, sandbox):
    email = arrival(
        adapter, sandbox, sender="Acme, Inc. <a@acme.example>", reply_to="b@example.com"
    )
    assert email.sender == "a@acme.example"
    assert '"Acme, Inc."' in email.raw
    assert "b@example.com" in email.raw


def test_a_templates_unverified_sender_does_not_concern_the_whole_provider(adapter, make):
    borrowed = send(adapter, sender="unverified@example.com")
    own = send(make(adapter.name, **{"from": "unverified@example.com"}))
    assert (borrowed.result, borrowed.provider_wide) == (Result.MISCONFIGURED, False)
    assert (own.result, own.provider_wide) == (Result.MISCONFIGURED, True)


@pytest.mark.parametrize("field", ["address", "sender", "reply_to"])
@pytest.mark.parametrize("text", ["nobody", "a@example.com, b@example.com", "a@example.com\nX: y"])
def test_anything_but_one_address_fails_the_message(adapter, sandbox, field, text):
    assert send(adapter, **{field: text}).result is Result.BAD_MESSAGE
    assert sandbox.requests(step=None) == []


def test_an_international_domain_goes_in_ascii(adapter, sandbox):
    assert arrival(adapter, sandbox, address="ana@faß.example").to == "ana@xn--fa-hia.example"


def test_attachment_names_and_types_break_no_header(adapter, sandbox):
    names = {
        "factura ñ.pdf": "factura ñ.pdf",
        'a"\r\nX-Evil: 1;.txt': 'a" X-Evil: 1_.txt',
        "../x.txt": ".._x.txt",
        "漢" * 300 + ".pdf": "漢" * 65 + ".pdf",
        "": "attachment",
    }
    attachments = tuple(Attachment(name, "text/plain\r\nX-Evil: 1", b"\x00\xff") for name in names)
    email = arrival(adapter, sandbox, attachments=attachments)
    assert email.attachments == tuple(names.values())
    assert "\nX-Evil" not in email.raw
    assert email.raw.count("application/octet-stream") == email.raw.count("AP8=") == 5
