"""What one Celery worker shares with the processes of its pool, which get no signal from it."""

from ctypes import Structure, c_bool, c_double
from multiprocessing import RawValue

from celery import signals


class WorkerState(Structure):
    _fields_ = (("is_stopping", c_bool), ("last_tick", c_double))


_state = WorkerState()


def current() -> WorkerState:
    return _state


def is_stopping() -> bool:
    return bool(_state.is_stopping)


@signals.worker_init.connect
def _share_with_pool(**_: object) -> None:
    """Not at import: workers that are forked from one process would then share it too."""
    global _state
    _state = RawValue(WorkerState)


@signals.worker_shutting_down.connect
def _stop_claiming(**_: object) -> None:
    _state.is_stopping = True
