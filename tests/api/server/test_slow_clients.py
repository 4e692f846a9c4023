import json
import resource
import select
from functools import partial

from notifyhub.imports.models import ReportedRow, Upload
from tests.api.server.conftest import answer, is_closed, notification
from tests.support.waiting import wait_for

ROUTES = (
    "/hooks/sendgrid",
    "/api/v1/notifications",
    "/admin/imports/upload/add/",
    "/preferences/x",
)
MB = 1024 * 1024


def stalled_bodies(server):
    for path in ROUTES:
        form = "Content-Type: application/x-www-form-urlencoded"
        yield server.open(server.head("POST", path, form, "Content-Length: 100") + b"{")
        yield server.open(server.head("POST", path, "Transfer-Encoding: chunked") + b"5\r\n{")


def stalled_heads(server):
    return [server.open(), server.open(b"POST /hooks/sendgrid HTTP/1.1\r\nHost: h")]


def download(server, staff):
    """The request for a streamed file of 12 MB, which is more than the kernel buffers."""
    upload = Upload.objects.create(file_name="a.csv", columns=[["email", "email", ""]])
    ReportedRow.objects.bulk_create(
        ReportedRow(upload=upload, line=line, refused=True, reason="bad", cells=["x" * 4000])
        for line in range(1, 3001)
    )
    cookie = f"Cookie: sessionid={staff.cookies['sessionid'].value}"
    return server.head("GET", f"/admin/imports/upload/{upload.pk}/refused.csv", cookie)


def test_hundreds_of_stalled_requests_hold_up_no_other(serve):
    server = serve()

    stalled = [s for _ in range(40) for s in (*stalled_bodies(server), *stalled_heads(server))]

    server.assert_answers()
    assert server.holds(stalled[0])


def test_stalled_and_trickled_requests_time_out(serve, staff):
    server = serve("--timeout=2")
    bodies, heads = list(stalled_bodies(server)), stalled_heads(server)
    reader = server.open(download(server, staff), window=4096)
    many = server.open(server.head("GET", "/static/admin/css/base.css") * 400, window=4096)
    slow_head = server.open(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
    slow_body = server.open(server.head("POST", "/hooks/sendgrid", "Content-Length: 1000000"))
    slowed_body = server.open(
        server.head("POST", "/hooks/sendgrid", f"Content-Length: {10 * MB}") + bytes(9 * MB)
    )

    def has_ended(sock):
        return select.select([sock], [], [], 0)[0] or not sock.send(b"x")

    wait_for(lambda: all([has_ended(slow_head), has_ended(slow_body), has_ended(slowed_body)]))

    for sock in (*bodies, slow_body, slowed_body):
        response = answer(sock)
        assert (response.status, json.load(response)["code"]) == (408, "timeout")
    assert all(map(is_closed, [*bodies, *heads, slow_head, slow_body]))
    assert reader.recv(12) == b"HTTP/1.1 200"
    wait_for(lambda: not server.holds(reader), what="the end of the unread download")
    wait_for(lambda: not server.holds(many), what="the end of the unread small answers")


def test_unread_downloads_hold_no_thread_and_can_be_read_later(serve, staff):
    server = serve("--threads=1")
    request = download(server, staff)

    unread = [answer(server.open(request, window=64 * 1024)) for _ in range(3)]

    server.assert_answers()
    assert server.call("GET", "/admin/login/").status == 200
    assert unread[0].read().count(b"x" * 4000) == 3000


def test_past_the_limit_on_connections_the_longest_silent_gives_way(serve):
    server = serve(preexec_fn=partial(resource.setrlimit, resource.RLIMIT_NOFILE, (200, 200)))
    stalled = []
    for _ in range(30):
        stalled += stalled_bodies(server)
        assert server.call("GET", "/healthz").status == 200

    server.assert_answers()
    assert is_closed(stalled[0])
    assert server.holds(stalled[-1])


def test_what_is_past_its_limit_is_refused_before_it_has_all_come(serve):
    server = serve()
    form = "Content-Type: multipart/form-data; boundary=b"
    too_large = [
        *(server.head("POST", path, f"Content-Length: {10 * MB + 1}") for path in ROUTES),
        server.head("POST", ROUTES[0], form, f"Content-Length: {11 * MB}", "Expect: 100-continue"),
        server.head("POST", ROUTES[2], form, f"Content-Length: {521 * MB}"),
        server.head("POST", ROUTES[1], "Transfer-Encoding: chunked")
        + b"fffffff\r\n"
        + b" " * (10 * MB + 1),
    ]

    for request in too_large:
        response = answer(server.open(request))
        assert (response.status, json.load(response)["code"]) == (413, "too_large")

    # A client that sends it all before it reads is told why too.
    whole = notification(data={"text": "x" * 30 * MB})
    assert answer(server.start("POST", "/notifications", whole)).status == 413
    assert is_closed(server.open(b"GET / HTTP/1.1\r\n" + b"X: %b\r\n" % (b"x" * 9000) * 9))
