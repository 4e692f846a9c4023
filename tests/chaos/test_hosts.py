import os
import re
import subprocess
import sys

import pytest

from tests.support.needs import debian_program, unavailable
from tests.support.processes import bare_env


@pytest.mark.stack
def test_two_hosts_share_a_campaign_and_cutting_one_off_loses_and_repeats_nothing():
    if not (sys.platform == "linux" and os.geteuid() == 0 and debian_program("ip", "iproute2")):
        unavailable("Linux, root and iproute2, for network namespaces")
    command = [sys.executable, "-m", "chaos", "--hosts"]

    run = subprocess.run(command, env=bare_env(), capture_output=True, text=True, timeout=600)

    assert run.returncode == 0, run.stdout + run.stderr
    lines = re.findall(r"(?m)^(.+?) +([\d,]+)$", run.stdout)
    figures = {name: int(figure.replace(",", "")) for name, figure in lines}
    assert figures["lost"] == figures["duplicated"] == 0
    assert figures["sent by the second before the cut"] > 0
    assert figures["left unknown by the cut"] > 0
