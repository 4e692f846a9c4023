"""Running a function in a forked process as if that process had been started on its own."""

import atexit
import ctypes
import os
import runpy
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
PR_SET_PDEATHSIG = 1


def fork(target: Callable[[], object]) -> int:
    """Returns the id of the new process, which leads a process group of its own."""
    sys.stdout.flush()
    # The child starts with the parent's handlers, which would swallow a signal meant to stop it.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        if not (pid := os.fork()):
            _run_and_exit(target)
        with suppress(OSError):  # the child has done this already, or has ended
            os.setpgid(pid, pid)
        return pid
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


def run_module(module: str, arguments: Sequence[str]) -> None:
    """In a forked process, do what `python -m MODULE ARGUMENTS` does."""
    if sys.platform == "linux":  # so that it stops even if the supervisor is killed
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = [module, *arguments]
    runpy.run_module(module, run_name="__main__", alter_sys=True)


def _run_and_exit(target: Callable[[], object]) -> NoReturn:
    """Never returns, since the callers above this frame are the parent's."""
    status = 1
    try:
        os.setpgid(0, 0)
        for stop in STOP_SIGNALS:
            signal.signal(stop, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        status = _exit_status(target)
        atexit._run_exitfuncs()  # one of them exports the last spans
        sys.stdout.flush()
    finally:
        os._exit(status)


def _exit_status(target: Callable[[], object]) -> int:
    try:
        target()
    except SystemExit as exit:
        if exit.code is None or isinstance(exit.code, int):
            return exit.code or 0
        print(exit.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0
