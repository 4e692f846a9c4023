"""`catalog apply` and `catalog dump` with `--url`, and the recipe for CI."""

import io
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from django.core.management import CommandError, call_command

from notifyhub.catalog import STARTER, applying
from notifyhub.client import Client
from notifyhub.core.configfile import MAX_BYTES, parse_yaml
from notifyhub.local.ports import free_port
from notifyhub.local.stack import Stack
from notifyhub.producers.keys import create_key
from tests.api.test_catalog import BILLS, photo
from tests.support.light_client import outside_env
from tests.support.needs import need_program
from tests.support.processes import notifyhub

ROOT = Path(__file__).parents[2]
WARNED = """
types:
  sale: {category: offers, channels: [email], templates: {en: {email: {subject: Año, text: Hi}}}}
"""
FILES = {
    "warning": WARNED.encode(),
    "windows": WARNED.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": WARNED.encode("utf-16"),
    "latin-1": WARNED.encode("latin-1"),
    "many mistakes": b"types:\n" + b"".join(b"  t%d: {}\n" % n for n in range(30)),
    "empty": b"",
    "large": b"#" * (MAX_BYTES + 1),
    "missing": None,
}


@pytest.fixture
def url(hub, live_server, monkeypatch):
    monkeypatch.setenv("NOTIFYHUB_API_KEY", create_key("ci", ["catalog"]))
    return live_server.url


def command(*arguments):
    """Its exit code, its output and its errors."""
    out, err = io.StringIO(), io.StringIO()
    try:
        call_command("catalog", *map(str, arguments), stdout=out, stderr=err)
    except CommandError as error:
        return error.returncode, out.getvalue(), f"{err.getvalue()}CommandError: {error}\n"
    return 0, out.getvalue(), err.getvalue()


def test_every_file_gets_the_same_output_as_from_the_local_command(url, light_client, tmp_path):
    env = outside_env(NOTIFYHUB_API_KEY=os.environ["NOTIFYHUB_API_KEY"])
    codes = []
    for name, content in FILES.items():
        file = tmp_path / name
        if content is not None:
            file.write_bytes(content)
        arguments = ["apply", file, "--dry-run", "--url", url]
        light = [light_client / "notifyhub-client", "catalog", *arguments]
        done = subprocess.run(light, cwd=tmp_path, env=env, capture_output=True, text=True)

        local = command(*arguments[:3])

        assert command(*arguments) == local, name
        assert (done.returncode, done.stdout, done.stderr) == local, name
        codes.append((local[0], "Warning: " in local[2]))
    assert codes == [(0, True)] * 3 + [(1, False)] * 5


def test_a_reader_that_has_gone_ends_the_clients_command_quietly(url, light_client, tmp_path):
    env = outside_env(NOTIFYHUB_API_KEY=os.environ["NOTIFYHUB_API_KEY"])
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        dump = [light_client / "notifyhub-client", "catalog", "dump", "--url", url]
        done = subprocess.run(dump, cwd=tmp_path, env=env, stdout=pipe, stderr=subprocess.PIPE)

    assert (done.returncode, done.stderr) == (1, b"")


def test_a_file_of_the_largest_size_fits_in_a_request_in_any_script(url, tmp_path):
    line = f"# {'я' * 500}\n"
    file = tmp_path / "c.yaml"
    file.write_bytes((BILLS + line * ((MAX_BYTES - len(BILLS)) // len(line.encode()))).encode())

    assert command("apply", file, "--url", url) == (0, "add category bills\n1 change made.\n", "")


def test_the_servers_command_needs_only_the_url_and_the_key(url, tmp_path):
    (tmp_path / "c.yaml").write_text(BILLS)
    only = {"cwd": tmp_path, "NOTIFYHUB_API_KEY": os.environ["NOTIFYHUB_API_KEY"]}

    done = notifyhub("catalog", "apply", "c.yaml", f"--url={url}", **only)

    assert (done.returncode, done.stdout) == (0, "add category bills\n1 change made.\n")
    assert command("dump", "--url", url) == command("dump")


def test_trouble_with_the_key_or_the_server_is_said_plainly(url, tmp_path, monkeypatch):
    monkeypatch.setattr("notifyhub.client.transport.FIRST_WAIT", 0.001)
    (file := tmp_path / "c.yaml").write_text(BILLS)

    def failure(*options):
        code, out, err = command("apply", file, *options)
        assert (code, out) == (1, "")
        return err

    assert "Check --url" in failure("--url", "")
    assert "needs --url" in failure("--images", tmp_path)
    assert "No such file" in failure("--url", url, "--images", tmp_path / "none")
    down = failure("--url", f"http://127.0.0.1:{free_port()}")
    assert ("safe to run this again" in down, "Connection refused" in down) == (True, True)
    with socket.create_server(("127.0.0.1", 0)) as silent, monkeypatch.context() as patch:
        patch.setattr("notifyhub.client.catalog_command.TIMEOUT", 0.05)
        slow = failure("--url", f"http://127.0.0.1:{silent.getsockname()[1]}", "--dry-run")
    assert "Nothing was changed.\nThe server is not available. No answer: ReadTimeout" in slow
    monkeypatch.setenv("NOTIFYHUB_API_KEY", create_key("shop", ["send"]))
    assert "Nothing was changed.\n403 missing_scope" in failure("--url", url)
    monkeypatch.delenv("NOTIFYHUB_API_KEY")
    assert "Set NOTIFYHUB_API_KEY" in failure("--url", url)
    assert "bills" not in applying.dump()


class Workflow:
    """Runs the `run` steps of the manual's workflow. Its jobs share one folder and one venv."""

    def __init__(self, folder, values):
        page = (ROOT / "docs/guides/catalog-in-ci.md").read_text()
        [text] = re.findall(r"(?ms)^```yaml\n(.*?)^```", page)
        self.folder = folder
        self.spec = yaml.safe_load(re.sub(r"\$\{\{ (\S+) }}", lambda m: values[m[1]], text))
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        self.done_once = set()

    def run(self, name):
        job, output = self.spec["jobs"][name], ""
        path = f"{self.folder / 'venv/bin'}{os.pathsep}{os.environ['PATH']}"
        for step in job["steps"]:
            if "run" not in step or step["run"] in self.done_once:
                continue
            env = outside_env(PATH=path, **self.spec["env"] | step.get("env", {}))
            done = subprocess.run(
                ["sh", "-ec", step["run"]], cwd=self.folder, env=env, capture_output=True, text=True
            )
            if done.returncode:
                return f"failed: {done.stderr}"
            if step["run"].startswith("pip"):
                self.done_once.add(step["run"])
            output = done.stdout
        return output


def repository(folder):
    """NotifyHub's, with what the client is built from as it is now."""
    for name in ("clients/python", "notifyhub/client"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", folder)
    git = [need_program("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in ("init -q", "add .", "commit -q --no-gpg-sign -m Client"):
        subprocess.run([*git, *words.split()], cwd=folder, check=True)
    return f"file://localhost{folder}"  # older pips refuse a URL with no host


@pytest.mark.stack
def test_the_recipe_for_ci_works_as_printed(url, hub, tmp_path, settings):
    """This process is production."""
    name, picture = photo()
    with Stack(tmp_path / "staging", only=["web"]) as staging:
        made = staging.run("keys", "create", "ci", "--scopes", "catalog")
        workflow = Workflow(
            tmp_path,
            {
                "vars.NOTIFYHUB_REPOSITORY": repository(tmp_path / "notifyhub.git"),
                "vars.STAGING_URL": staging.url,
                "vars.PRODUCTION_URL": url,
                "secrets.STAGING_KEY": made.stdout.strip(),
                "secrets.PRODUCTION_KEY": os.environ["NOTIFYHUB_API_KEY"],
            },
        )
        with Client(staging.url, made.stdout) as editor:
            editor.put_image(name, picture)
            logo = f'<img src="{staging.url}/images/{name}">{{{{ content }}}}'
            editor.apply_catalog(yaml.dump({"layouts": {"logo": logo}}))
        file, starter = tmp_path / "catalog.yaml", STARTER.read_text()

        file.write_text(starter.replace("kind: critical", "kind: vital"))
        assert workflow.run("check").startswith("failed: CommandError: Nothing was changed.")
        file.write_text(BILLS)
        assert workflow.run("check").endswith("1 change to make (dry run).\n")
        assert workflow.run("staging").startswith("add category bills\n")
        before = applying.dump()
        assert f'+<img src="{settings.PUBLIC_URL}/images/{name}">' in workflow.run("plan")
        assert applying.dump() == before
        assert "add layout logo\n" in workflow.run("production")
        assert staging.url not in applying.dump()
        assert hub.client.get(f"/images/{name}").content == picture

        applying.edit(parse_yaml(BILLS.replace("Bills", "Edited")), author="kim")
        assert re.fullmatch("keep category bills.*\nNo changes made.\n", workflow.run("production"))
        file.write_text(BILLS.replace("Bills", "Invoices"))
        workflow.run("staging")
        assert "was also edited in the admin" in workflow.run("plan")
