import json
import os
import signal
from contextlib import closing
from pathlib import Path

import pytest
import requests
from celery import Celery

from notifyhub.core import queues
from notifyhub.local.errors import StackError
from notifyhub.local.stack import Stack
from notifyhub.local.welcome import welcome
from tests.support.processes import descendants, notifyhub, still_running
from tests.support.waiting import wait_for

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A stack of this module's own, since its tests kill things."""
    with Stack(tmp_path_factory.mktemp("small"), only=["web", "push.bulk", "flower"]) as stack:
        yield stack


def test_every_queue_has_a_worker_of_its_own_with_two_processes(stack):
    with closing(Celery(broker=stack.env["REDIS_URL"], set_as_current=False, fixups=[])) as app:
        inspect = app.control.inspect(timeout=30, limit=len(queues.ALL))
        consumed = [[queue["name"] for queue in own] for own in inspect.active_queues().values()]
        pools = [stats["pool"]["max-concurrency"] for stats in inspect.stats().values()]

    assert sorted(consumed) == sorted([name] for name in queues.ALL)
    assert pools == [2] * len(queues.ALL)


def test_bulk_and_background_work_runs_at_a_lower_priority(stack):
    def priorities(name):
        return {os.getpriority(os.PRIO_PROCESS, pid) for pid in descendants(stack.pid(name))}

    usual = os.getpriority(os.PRIO_PROCESS, 0)
    for name in queues.ALL:
        is_low = name in (*queues.BULK, queues.BACKGROUND)
        assert priorities(name) == {min(usual + 10, 19) if is_low else usual}, name


def test_the_admin_login_works_in_a_browser(stack, page):
    page.goto(f"{stack.url}/admin/")
    page.fill("[name=username]", stack.admin_user)
    page.fill("[name=password]", stack.admin_password)
    page.press("[name=password]", "Enter")

    page.wait_for_url(f"{stack.url}/admin/")
    assert page.locator("[name=password]").count() == 0


def test_dev_json_describes_the_stack_to_its_owner_alone(small):
    path = small.state_dir / "dev.json"

    assert json.loads(path.read_text()) == {
        "url": small.url,
        "api_key": small.api_key,
        "admin_user": small.admin_user,
        "admin_password": small.admin_password,
        "sandbox_url": small.sandbox_url,
        "flower_url": small.flower_url,
        "env": small.env,
    }
    assert path.stat().st_mode & 0o077 == 0
    assert small.env["NOTIFYHUB_PUBLIC_URL"] == small.url


def test_commands_find_a_stack_in_any_folder_through_its_variable(small, tmp_path):
    lost = notifyhub("keys", "list", cwd=tmp_path)
    found = notifyhub("keys", "list", cwd=tmp_path, NOTIFYHUB_STATE=str(small.state_dir))

    assert "NOTIFYHUB_STATE" in lost.stderr
    assert (found.returncode, "dev" in found.stdout) == (0, True)
    assert f"export NOTIFYHUB_STATE={small.state_dir}" in welcome(small, offer_sample=False)


def test_only_the_named_processes_and_the_servers_start(small):
    running = {name for name in small.names if small.pid(name)}

    assert running == {"postgres", "redis", "web", "push.bulk", "flower"}


def test_an_unknown_process_is_refused_by_name(small):
    with pytest.raises(StackError, match="No process is named webb"):
        small.start("webb")


def test_a_second_stack_is_refused_and_harms_nothing(small):
    pid = small.pid("postgres")

    with pytest.raises(StackError, match="already running"), Stack(small.state_dir):
        pass

    assert small.pid("postgres") == pid
    assert (small.state_dir / "dev.json").exists()


def test_flower_needs_the_login_and_shows_queues_that_have_no_worker(small):
    login = (small.admin_user, small.admin_password)
    url = f"{small.flower_url}/broker"

    assert requests.get(url).status_code == 401
    assert requests.get(url, auth=("admin", "wrong")).status_code == 401
    page = requests.get(url, auth=login).text
    assert [name for name in queues.ALL if name not in page] == []


def test_flower_does_not_show_the_servers_passwords(small):
    def get(path):
        return requests.get(small.flower_url + path, auth=(small.admin_user, small.admin_password))

    (worker,) = wait_for(lambda: get("/api/workers?refresh=1").json())
    password = json.loads((small.state_dir / "saved.json").read_text())["redis_password"]

    for path in ("/broker", f"/worker/{worker}", "/api/workers"):
        response = get(path)
        assert response.status_code == 200
        assert password not in response.text


@pytest.mark.parametrize("name", ["web", "push.bulk", "redis", "postgres"])
def test_a_killed_process_is_restarted_and_leaves_no_orphans(small, name):
    pid = small.pid(name)
    family = {pid, *descendants(pid)}

    small.signal(name, signal.SIGKILL)

    wait_for(lambda: small.pid(name) not in (pid, None), what="a new process")
    wait_for(lambda: not still_running(family), what="its children to end")
    wait_for(lambda: is_ready(small), timeout=60, what="the API")


def is_ready(stack):
    try:
        return requests.get(f"{stack.url}/readyz").ok
    except requests.ConnectionError:
        return False


def test_a_stopped_worker_shuts_down_warmly_and_stays_stopped_until_started(small):
    small.stop("push.bulk")
    small.start("push.bulk")

    small.stop("push.bulk")

    assert small.pid("push.bulk") is None
    assert "stopped: push.bulk (exit status 0)" in small.log("supervisor")
    small.start("push.bulk")
    assert small.pid("push.bulk")


def test_a_process_that_is_started_again_reads_the_providers_file_again(small):
    file = Path(small.env["NOTIFYHUB_PROVIDERS"])
    original = file.read_text()

    def hook_status():
        return requests.post(f"{small.url}/hooks/twilio").status_code

    assert hook_status() != 404
    small.stop("web")
    try:
        file.write_text("sms: []")
        small.start("web")
        assert hook_status() == 404
    finally:
        file.write_text(original)


def test_commands_say_in_one_line_that_the_database_is_down(small):
    small.stop("postgres")
    results = [small.run("migrate"), small.run("beat")]
    small.start("postgres")

    for result in results:
        assert result.returncode == 1
        assert result.stderr.startswith("PostgreSQL is not available")
        assert result.stderr.count("\n") == 1
    assert small.run("migrate", "--check").returncode == 0
