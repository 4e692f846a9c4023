"""supervisord, made to stop everything when its owner ends, even by SIGKILL."""

import os
import signal
import sys
import threading
from pathlib import Path

from supervisor.supervisord import main

from notifyhub.local.launch import hold


def _stop_with_owner() -> None:
    os.read(sys.stdin.fileno(), 1)  # the owner holds the other end, and never writes
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    hold(Path("run/supervisord.pid"))
    threading.Thread(target=_stop_with_owner, daemon=True).start()
    main(["--configuration", "run/supervisord.conf"])
