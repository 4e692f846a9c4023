import json
import signal
from urllib.parse import quote

import httpx
import pytest

from notifyhub.imports.models import Upload
from notifyhub.local.ports import HOST, is_listening
from preferences.models import Recipient
from tests.api.server.conftest import TIMEOUT, answer, locked, notification
from tests.support.processes import still_running
from tests.support.waiting import wait_for


def test_requests_reach_django_as_they_were_sent(serve):
    server = serve(NOTIFYHUB_TRUSTED_PROXIES=HOST, NOTIFYHUB_PUBLIC_URL="https://hub.example")
    api = {"Authorization": f"Bearer {server.key}", "Content_Type": "application/json"}

    user_id = "é/50% +?x"
    chunks = iter([b'{"name":', b'"Ana"}'])
    user = json.load(server.call("PUT", f"/api/v1/users/{quote(user_id, safe='')}", chunks, **api))
    assert (user["id"], user["name"]) == (user_id, "Ana")

    body = json.dumps(notification(idempotency_key="a+b&é")).encode()
    headers = ("Content-Type: application/json", f"Content-Length: {len(body)}")
    sock = server.open(
        server.head("POST", "/api/v1/notifications", *headers, "Expect: 100-continue")
    )
    assert sock.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    sock.sendall(body)
    posted = json.load(answer(sock))
    sock.sendall(server.head("HEAD", "/admin/login/"))
    assert sock.recv(10_000).endswith(b"\r\n\r\n")
    sock.sendall(server.head("GET", f"/api/v1/notifications?idempotency_key={quote('a+b&é')}"))
    assert [found["id"] for found in json.load(answer(sock))["results"]] == [posted["id"]]

    def is_secure(*headers):
        request = server.head("GET", "/healthz", "X-Forwarded-For: 192.0.2.1", *headers)
        return "Strict-Transport-Security" in answer(server.open(request)).headers

    assert is_secure("X-Forwarded-Proto: https")
    assert not is_secure("X_Forwarded_Proto: https")
    assert answer(server.open(b"not HTTP\r\n\r\n")).status == 400
    broken = server.head("POST", "/hooks/sendgrid", "Transfer-Encoding: chunked") + b"no\r\n"
    assert answer(server.open(broken)).status == 400
    script = server.call("GET", "/static/admin/js/vendor/jquery/jquery.js")
    assert len(script.read()) == int(script.headers["Content-Length"]) > 200_000


def test_the_console_takes_a_file_larger_than_any_other_body(serve, staff):
    server = serve()
    content = b"email,note\n" + b"a@example.com,%b\n" % (b"x" * 1000) * 12_000
    cookies = {"sessionid": staff.cookies["sessionid"].value}
    url = f"http://{HOST}:{server.port}/admin/imports/upload/add/"

    with httpx.Client(cookies=cookies, timeout=TIMEOUT, trust_env=False) as browser:
        form = {"csrfmiddlewaretoken": browser.get(url).cookies["csrftoken"]}
        response = browser.post(url, data=form, files={"file": ("users.csv", content)})

    assert response.status_code == 302
    assert b"".join(p.content for p in Upload.objects.get().pieces.order_by("id")) == content


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_stopping_lets_requests_finish(serve, stop):
    server = serve()
    headers = ("Content-Type: application/json", "Content-Length: 2", "Expect: 100-continue")
    arriving = server.open(server.head("PUT", "/api/v1/users/late", *headers))
    assert arriving.recv(100).startswith(b"HTTP/1.1 100")

    with locked(Recipient._meta.db_table) as blocked:
        running = server.start("PUT", "/users/early", {})
        wait_for(blocked)
        server.process.send_signal(stop)
        wait_for(lambda: not is_listening(server.port))
        arriving.sendall(b"{}")

    assert (answer(running).status, answer(arriving).status) == (200, 200)
    assert server.process.wait(TIMEOUT) == 0


def test_a_worker_that_dies_is_replaced_and_none_outlives_its_parent(serve):
    server = serve(NOTIFYHUB_WEB_WORKERS="2")
    killed, _ = wait_for(lambda: len(found := server.workers()) == 2 and found)

    killed.kill()

    workers = wait_for(lambda: len(found := set(server.workers()) - {killed}) == 2 and found)
    server.assert_answers()
    server.process.kill()
    wait_for(lambda: not still_running(worker.pid for worker in workers), timeout=120)
