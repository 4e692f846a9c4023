import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import bare_env

HERE = Path(__file__).parent
RUN = "import sys, pytest, tests.toy_channel.entry; sys.exit(pytest.main(sys.argv[1:]))"


@pytest.mark.stack  # it starts a PostgreSQL and a Redis of its own
def test_a_registered_channel_is_treated_like_any_other(tmp_path):
    """In a process of its own, since a channel is registered before the settings are read."""
    options = ["-q", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'run'}"]
    done = subprocess.run(
        [sys.executable, "-c", RUN, HERE / "checks.py", *options],
        cwd=HERE.parents[1],
        env=bare_env(),
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stdout + done.stderr
