"""The API skips the pages' middleware, and keeps what protects any response."""

import pytest

PROTECTIVE = ("Content-Security-Policy", "X-Frame-Options", "X-Content-Type-Options")


@pytest.mark.parametrize(
    ("path", "status"), [("/notifications", 200), ("/notifications/", 200), ("/nothing", 404)]
)
def test_an_answer_has_a_pages_protective_headers_and_no_session(hub, client, path, status):
    page, answer = client.get("/admin/login/"), hub.api("GET", path)

    assert (answer.status_code, int(answer["Content-Length"])) == (status, len(answer.content))
    for header in PROTECTIVE:
        assert set(answer[header].split("; ")) == set(page[header].split("; "))
    assert not hasattr(answer.wsgi_request, "session")


def test_a_host_that_is_not_allowed_is_refused(hub, settings):
    settings.ALLOWED_HOSTS = ["hub.example.com"]

    statuses = [
        hub.api("GET", "/notifications", Host=host).status_code
        for host in ("hub.example.com", "other.example.com")
    ]

    assert statuses == [200, 400]


@pytest.mark.parametrize(
    ("path", "accept", "status"),
    [
        ("/notifications", "application/json", 200),
        ("/notifications", "text/html, application/*", 200),
        ("/notifications", "text/html", 406),
        ("/notifications?format=xml", "*/*", 404),
    ],
)
def test_media_types_are_negotiated(hub, path, accept, status):
    assert hub.api("GET", path, Accept=accept).status_code == status
