"""The cases that are compared with a release must load on that release's code."""

import os
import subprocess
import sys

import pytest

from benchmarks import checkout
from benchmarks.cases import CASES

RELEASE = "04487981f10725a75f71ae9cdec2956dacbce3f7"
LOAD = """
import pkgutil, sys, django
from unittest.mock import Mock
# Only the release depends on these packages, and nothing is rendered or served here.
sys.modules.update(dict.fromkeys(["css_inline", "granian.utils.proxies"], Mock()))
from benchmarks import former_names
former_names.install()
import benchmarks.running, notifyhub
django.setup()
for function in sys.argv[1:]:
    pkgutil.resolve_name(function)
print(notifyhub.__path__[0])
"""


def test_every_portable_case_loads_on_the_first_release(tmp_path):
    try:
        checkout._resolve(RELEASE, checkout.ROOT)
    except checkout.CheckoutError as error:
        pytest.skip(f"It needs the project's history. {error}")
    release, ours = tmp_path / "release", tmp_path / "ours"
    checkout._export(RELEASE, checkout.ROOT, release)
    ours.mkdir()
    (ours / "benchmarks").symlink_to(checkout.ROOT / "benchmarks")
    functions = [case.function for case in CASES.values() if case.portable]
    env = {
        "PYTHONPATH": os.pathsep.join([str(ours), str(release)]),
        "DJANGO_SETTINGS_MODULE": "notifyhub.settings",
        "REDIS_URL": "",
    }

    done = subprocess.run(
        [sys.executable, "-c", LOAD, *functions], cwd=ours, env=env, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() == str(release / "notifyhub")
