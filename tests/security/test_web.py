from ipaddress import ip_network
from urllib.parse import urlsplit

import pytest
from django.core.handlers.wsgi import WSGIRequest
from django.test import Client, RequestFactory
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from notifyhub.api import reference
from notifyhub.core import broker, throttling
from notifyhub.core.proxies import behind_trusted_proxies, caller
from notifyhub.public import views
from tests.public.conftest import settings_path

HERE, THERE = "192.0.2.1", "192.0.2.2"


@pytest.fixture
def attempt(db, django_user_model, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # for speed
    django_user_model.objects.create_superuser("sam", password="right")

    def attempt(password, name="sam", address=HERE, **headers):
        form = {"username": name, "password": password}
        return Client(REMOTE_ADDR=address).post("/admin/login/", form, headers=headers)

    return attempt


@pytest.mark.parametrize("redis_is_up", [True, False])
def test_wrong_passwords_stop_their_sender_and_nobody_else(attempt, monkeypatch, redis_is_up):
    monkeypatch.setattr(broker, "_skip_until", 0 if redis_is_up else float("inf"))
    monkeypatch.setattr(throttling, "_alone", FixedWindowRateLimiter(MemoryStorage()))

    assert [attempt("wrong").status_code for _ in range(4)] == [200] * 4
    assert attempt("").status_code == 200  # which must not wipe the slate
    assert attempt("wrong").status_code == 200
    refused = attempt("right", **{"X-Forwarded-For": THERE})

    assert (refused.status_code, 0 < int(refused["Retry-After"]) <= 61) == (429, True)
    assert "Too many failed attempts" in refused.text
    assert attempt("right", address=THERE).status_code == 302


def test_logging_in_forgives_mistakes(attempt):
    passwords = ["wrong"] * 4 + ["right"]

    assert [attempt(password).status_code for password in passwords * 2] == ([200] * 4 + [302]) * 2


def test_trying_many_names_is_limited_too(attempt):
    assert [attempt("wrong", f"name{n}").status_code for n in range(31)] == [200] * 30 + [429]


def test_public_pages_are_limited_but_never_an_unsubscribe_or_a_hook(hub, monkeypatch):
    monkeypatch.setattr(views, "RATE", "2/h")
    monkeypatch.setattr(reference, "RATE", "2/h")
    user = hub.user()
    hub.send("offer", user, "email")
    link = urlsplit(hub.sandbox.messages()[-1].headers["list-unsubscribe"].strip("<>")).path

    def thrice(path, method="get"):
        return [getattr(hub.client, method)(path).status_code for _ in range(3)]

    assert thrice("/preferences/guess") == [404, 404, 429]
    assert thrice("/unsubscribe/guess") == [429] * 3
    assert thrice("/api/docs") == [200, 200, 429]
    for good in (link, settings_path(user), settings_path(hub.user())):
        assert thrice(good) == [200, 200, 429]
    assert "Too many requests" in hub.client.get(link).text
    assert thrice(link, "post") == [200] * 3
    hub.receipts(lambda: len(hub.sandbox.hooks()) > 0)


@pytest.mark.parametrize(
    ("trusted", "forwarded_for", "seen"),
    [
        ([], HERE, ("10.0.0.5", False)),
        (["10.1.0.0/16"], HERE, ("10.0.0.5", False)),
        (["10.0.0.0/8"], HERE, (HERE, True)),
        (["10.0.0.0/8"], f"{THERE}, {HERE}, 10.2.0.1", (HERE, True)),  # the first is made up
        (["10.0.0.0/8"], "10.3.0.1, 10.2.0.1", ("10.3.0.1", True)),
        (["10.0.0.0/8"], f"{HERE},", ("10.0.0.5", False)),
        (["10.0.0.0/8"], f"{HERE}:51234", (HERE, True)),
        (["10.0.0.0/8"], "[2001:db8::1:2]:443", ("2001:db8::/64", True)),
        (["10.0.0.0/8"], f"::ffff:{HERE}", (HERE, True)),
    ],
)
def test_forwarded_headers_count_only_from_a_named_proxy(settings, trusted, forwarded_for, seen):
    settings.TRUSTED_PROXIES = [*map(ip_network, trusted)]
    headers = {"X-Forwarded-For": forwarded_for, "X-Forwarded-Proto": "https"}
    environ = RequestFactory().get("/", headers=headers, REMOTE_ADDR="10.0.0.5").environ

    request = behind_trusted_proxies(lambda environ, _: WSGIRequest(environ))(environ, None)

    assert (caller(request), request.is_secure()) == seen


def test_only_listed_origins_may_call_me(client, settings):
    settings.CORS_ALLOW_ALL_ORIGINS = False
    settings.CORS_ALLOWED_ORIGINS = ["https://app.example.com"]

    def allowed(origin):
        response = client.get("/api/v1/me/inbox", headers={"Origin": origin})
        return response.get("Access-Control-Allow-Origin")

    assert allowed("https://app.example.com") == "https://app.example.com"
    assert allowed("https://app.example.com.evil.example") is None


@pytest.mark.parametrize("path", ["/admin/login/", "/api/docs", "/preferences/guess", "/nothing"])
def test_every_kind_of_page_has_a_content_security_policy(db, client, path):
    policy = client.get(path)["Content-Security-Policy"]

    assert "default-src" in policy
    assert "frame-ancestors 'none'" in policy
