"""supervisord, made to stop everything when its owner ends, even by SIGKILL."""

import os
import signal
import sys
import threading
from pathlib import Path

from supervisor.supervisord import main

from notifyhub.local.launch import hold

STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT}


def _stop_with_owner() -> None:
    os.read(sys.stdin.fileno(), 1)  # the owner holds the other end, and never writes
    os.kill(os.getpid(), signal.SIGTERM)


def _let_forks_be_stopped() -> None:
    """Until it execs, a fork has supervisor's handlers, which would swallow a signal to stop."""

    def block() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)

    def unblock() -> None:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    def drop_handlers() -> None:
        for stop in STOP_SIGNALS:
            signal.signal(stop, signal.SIG_DFL)
        unblock()

    os.register_at_fork(before=block, after_in_parent=unblock, after_in_child=drop_handlers)


if __name__ == "__main__":
    hold(Path("run/supervisord.pid"))
    _let_forks_be_stopped()
    threading.Thread(target=_stop_with_owner, daemon=True).start()
    main(["--configuration", "run/supervisord.conf"])
