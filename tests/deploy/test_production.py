"""The production processes, through PgBouncer and Sentinel, with TLS to every server."""

import json
import re
import secrets
from collections import Counter
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.utils import timezone

from notifyhub.catalog import STARTER
from notifyhub.core import queues
from notifyhub.inbox.writing import WAKE_CHANNEL
from notifyhub.local.ports import free_port, is_listening
from tests.deploy.orders import DATA, producer, ship, statuses
from tests.deploy.servers import Servers, write_certificate
from tests.support.processes import notifyhub, running
from tests.support.waiting import wait_for
from tests.warehouse.conftest import lines

ROOT = Path(__file__).parents[2]
# Its function makes a statement again in any session that lacks it, within the same call.
PREPARER = ROOT / "notifyhub/database/migrations/0001_initial.py"
SESSION_STATE = re.compile(
    r"""["']SET (?!LOCAL|TRANSACTION)\w+ (=|TO) |pg_(try_)?advisory_lock|\bLISTEN \w|WITH HOLD"""
    r"|\bPREPARE \w|CREATE TEMP|set_config\(.*false\)"
)

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def site(sandbox_server):
    with Servers() as servers:
        servers.start()
        port, socket_port = free_port(), free_port()
        env = servers.env | {
            "NOTIFYHUB_SECRET_KEY": secrets.token_hex(32),
            "NOTIFYHUB_PUBLIC_URL": f"http://127.0.0.1:{port}",
            "NOTIFYHUB_PROVIDERS": str(sandbox_server.providers_file),
        }

        def run(*arguments, **changes):
            return notifyhub(*arguments, cwd=servers.folder, **env | changes)

        def done(*arguments, **changes):
            ran = run(*arguments, **changes)
            assert ran.returncode == 0, ran.stdout + ran.stderr
            return ran.stdout

        done("migrate", "--skip-checks", DATABASE_URL=servers.direct_url(servers.ca))
        ready = servers.folder / "ready"
        for command in (
            ["serve", f"--port={port}"],
            ["socket", f"--port={socket_port}"],
            ["worker", *queues.ALL, "--concurrency=3", f"--heartbeat-file={ready}"],
            ["beat"],
        ):
            servers.enter_context(running(*command, env=env))
        done("catalog", "apply", STARTER)
        key = done("keys", "create", "shop", "--scopes=send,users,campaigns,read").strip()
        wait_for(lambda: ready.exists() and is_listening(port), timeout=120, what="the processes")
        api = servers.enter_context(producer(env["NOTIFYHUB_PUBLIC_URL"], key))
        yield SimpleNamespace(servers=servers, api=api, run=run, done=done, env=env)


@pytest.fixture(autouse=True)
def _receipts(request):
    if "site" in request.fixturenames:
        url = request.getfixturevalue("site").env["NOTIFYHUB_PUBLIC_URL"]
        request.getfixturevalue("sandbox").set_public_url(url)


def delivered(api, ids):
    for id in ids:
        wait_for(lambda id=id: statuses(api, id) == {"delivered"}, timeout=90, what=id)


def test_sending_a_campaign_and_an_export_work_through_pgbouncer(site, sandbox, tmp_path):
    names = [f"pooled{number}" for number in range(10)]
    delivered(site.api, [ship(site.api, name) for name in names])
    draft = {"name": "Again", "type": "order_shipped", "data": DATA, "audience": {"all": True}}
    path = f"/campaigns/{site.api.post('/campaigns', json=draft).json()['id']}"
    site.api.post(f"{path}/launch").raise_for_status()
    wait_for(lambda: site.api.get(path).json()["status"] == "finished", 90, "the campaign")
    site.done("export", tmp_path)

    received = Counter(message.to for message in sandbox.messages())
    assert [received[f"{name}@example.com"] for name in names] == [2] * 10
    assert {line["user_id"] for line in lines(tmp_path)} >= set(names)


def test_sending_goes_on_through_a_sentinel_failover(site, sandbox):
    servers, soon = site.servers, timezone.now() + timedelta(seconds=3)
    ids = [ship(site.api, "before", send_at=soon.isoformat())]
    servers.kill_master()
    ids.append(ship(site.api, "after"))
    # Only beat's tick can wake a worker for this one.
    ids.append(ship(site.api, "later", send_at=(timezone.now() + timedelta(seconds=2)).isoformat()))
    delivered(site.api, ids)

    assert sorted(m.to.partition("@")[0] for m in sandbox.messages()) == [
        "after",
        "before",
        "later",
    ]
    with servers.redis(servers.replica_port) as master:
        wait_for(lambda: master.pubsub_numsub(WAKE_CHANNEL)[0][1], what="the socket process")
    findings = map(json.loads, site.done("doctor", "database", "workers", "--json").splitlines())
    assert [finding for finding in findings if finding["level"] != "ok"] == []


@pytest.mark.parametrize("trusted", [True, False])
def test_tls_takes_only_the_authority_that_was_named(site, tmp_path, trusted):
    servers, stranger = site.servers, tmp_path / "stranger.pem"
    write_certificate(stranger, tmp_path / "key.pem")
    ca = servers.ca if trusted else stranger
    port = servers.master_port if is_listening(servers.master_port) else servers.replica_port
    ran = site.run(
        *("doctor", "database", "workers"),
        DATABASE_URL=servers.direct_url(ca),
        REDIS_URL=f"rediss://:{servers.password}@127.0.0.1:{port}/2?ssl_ca_certs={ca}",
        NOTIFYHUB_REDIS_SENTINELS="",
    )

    assert ran.stdout.count("certificate verify failed") == (0 if trusted else 2), ran.stdout
    assert ("answers over TLS" in ran.stdout and "ok       redis" in ran.stdout) == trusted


def test_no_source_relies_on_state_in_a_database_session():
    """PgBouncer loses most of it without a word, so no run would show it."""
    packages = [ROOT / name for name in ("notifyhub", "preferences", "templates")]
    files = [file for p in packages for kind in ("*.py", "*.sql") for file in p.rglob(kind)]
    assert SESSION_STATE.search('cursor.execute("SET jit = off")')
    assert [file for file in files if SESSION_STATE.search(file.read_text())] == [PREPARER]
