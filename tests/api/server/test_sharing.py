"""A locked table keeps bulk requests on their threads, for as long as a test needs."""

import base64
import json
import re
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from notifyhub.campaigns.models import Campaign
from notifyhub.delivery.models import Attachment, Notification
from notifyhub.producers.keys import create_key
from notifyhub.producers.models import KeyScope
from preferences.models import Recipient
from tests.api.server.conftest import answer, is_closed, locked, notification
from tests.support.waiting import wait_for

USERS = Recipient._meta.db_table
MB = 1024 * 1024


def batch(user, items=1, text="hi"):
    fields = {"user_id": user["id"], "to": None, "channels": ["push"], "data": {"text": text}}
    return {"notifications": [notification("offer", **fields) for _ in range(items)]}


def large_batch(user):
    return batch(user, items=30, text="x" * 50_000)


def test_bulk_requests_wait_their_turn_and_leave_threads_for_single_calls(serve, hub):
    server, user = serve(), hub.user()

    with locked(USERS) as blocked:
        bulk = [
            server.start(method, path, body)
            for _ in range(5)
            for method, path, body in (
                ("POST", "/notifications/batch", batch(user)),
                ("POST", "/notifications/batch", large_batch(user)),
                ("POST", "/users/batch", {"users": [{"id": user["id"], "name": "Ana"}]}),
                ("GET", f"/users/{user['id']}/export", {}),
            )
        ]
        wait_for(lambda: blocked() >= 5)

        server.assert_answers()
        assert server.call("GET", "/admin/login/").status == 200
        assert blocked() == 5  # two batches, one large batch and two exports

    assert [answer(sock).status for sock in bulk] == [200] * 20
    assert Notification.objects.filter(type="offer").count() == 5 * 31


def test_large_bodies_are_parsed_one_at_a_time_on_any_route(serve, hub):
    server, user = serve(), hub.user()

    with locked(USERS) as blocked:
        first = server.start("POST", "/notifications/batch", large_batch(user))
        wait_for(blocked)
        second = server.start("POST", "/locations", {"unknown": "x" * 2 * MB})
        [worker] = server.workers()
        wait_for(lambda: len(spooled(worker)) == 2, what="both bodies to be in their files")
        for _ in range(20):
            server.assert_answers()
        assert not select.select([second], [], [], 0)[0]

    assert (answer(first).status, answer(second).status) == (200, 400)


def test_heavy_bodies_on_a_route_for_single_calls_leave_its_threads_free(serve, hub):
    server, user = serve(), hub.user()
    content = base64.b64encode(b"%PDF" * 100_000).decode()
    file = {"filename": "a.pdf", "content_type": "application/pdf", "content": content}
    fields = {"user_id": user["id"], "to": None, "attachments": [file]}

    with locked(USERS) as blocked:
        heavy = [server.start("POST", "/notifications", notification(**fields)) for _ in range(8)]
        wait_for(lambda: blocked() >= 2)

        server.assert_answers()
        assert blocked() == 2

    assert [answer(sock).status for sock in heavy] == [202] * 8


def test_the_memory_of_the_largest_batches_is_bounded_and_given_back(serve, hub):
    server, user = serve(), hub.user()
    assert answer(server.start("POST", "/notifications/batch", batch(user))).status == 200
    [worker] = server.workers()
    before = worker.memory_info().rss

    def post(_):
        largest = batch(user, items=1000, text="x" * 9500)
        return answer(server.start("POST", "/notifications/batch", largest)).status

    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(post, range(8))) == [200] * 8

    peak_kb = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1]
    assert worker.memory_info().rss < before + 40 * MB
    assert int(peak_kb) * 1024 < before + 200 * MB


def test_a_large_attachment_and_another_producer_pass_a_line_of_large_batches(serve, hub):
    server, user, other = serve(), hub.user(), create_key("other", [KeyScope.SEND])
    content = base64.b64encode(b"%PDF" * 500_000).decode()
    file = {"filename": "a.pdf", "content_type": "application/pdf", "content": content}

    with locked(USERS) as blocked:
        sent = [server.start("POST", "/notifications/batch", large_batch(user)) for _ in range(6)]
        wait_for(blocked)
        sent.append(server.start("POST", "/notifications", notification(attachments=[file])))
        sent.append(server.start("POST", "/notifications/batch", large_batch(user), key=other))
        [worker] = server.workers()
        wait_for(lambda: len(spooled(worker)) == 8, what="every body to be in its file")
        for _ in range(20):  # the loop reads more of each body while it answers these
            assert server.call("GET", "/healthz").status == 200

    assert [answer(sock).status for sock in sent] == [200] * 6 + [202, 200]
    order = list(Notification.objects.order_by("created_at").values_list("producer__name", "type"))
    assert set(order[:61]) == {("shop", "offer"), ("shop", "alert"), ("other", "offer")}
    assert bytes(Attachment.objects.get().content) == b"%PDF" * 500_000
    wait_for(lambda: not spooled(worker), what="the files to be closed")


def spooled(worker):
    """Its temporary files, which have no name and so are not among psutil's."""
    found = []
    for link in Path(f"/proc/{worker.pid}/fd").iterdir():
        with suppress(OSError):
            if str(link.readlink()).endswith("(deleted)") and link.stat().st_size > MB:
                found += [link] if int(link.name) > 2 else []
    return found


def test_past_its_limit_a_caller_is_told_to_come_back_and_others_are_not(serve, hub):
    server, other = serve(), create_key("other", [KeyScope.OPERATE])

    with locked(Campaign._meta.db_table):
        lists = [server.start("GET", "/campaigns", {}) for _ in range(101)]
        [refused] = wait_for(lambda: select.select(lists, [], [], 0)[0])
        response = answer(refused)
        assert (response.status, response.headers["Retry-After"]) == (503, "5")
        assert json.load(response)["code"] == "busy"
        assert answer(server.start("GET", "/suppressions", {}, key=other)).status == 200

    assert {answer(sock).status for sock in lists if sock is not refused} == {200}


def test_a_batch_whose_client_left_while_it_waited_is_not_run(serve, hub):
    server, user = serve("--threads=1"), hub.user()

    with locked(USERS) as blocked:
        first = server.start("POST", "/notifications/batch", batch(user))
        wait_for(blocked)
        left = server.start("POST", "/notifications/batch", batch(user, items=5))
        left.shutdown(socket.SHUT_WR)
        assert is_closed(left)
        last = server.start("POST", "/notifications/batch", batch(user))

    assert (answer(first).status, answer(last).status) == (200, 200)
    assert Notification.objects.count() == 2
