"""The time, CPU and memory that groups of processes use while a block runs."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Self

import psutil

SAMPLE_EVERY = 0.25  # seconds


class Meter:
    """`kinds` gives each kind of process its ids. Their descendants count too."""

    seconds: float
    cpu_seconds: dict[str, float]
    peak_mb: dict[str, float]  # resident, of the largest process of each kind

    def __init__(self, kinds: Mapping[str, Sequence[int]]) -> None:
        self._kinds = kinds

    def __enter__(self) -> Self:
        self.peak_mb = dict.fromkeys(self._kinds, 0.0)
        self._processes = {kind: list(family(pids)) for kind, pids in self._kinds.items()}
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self._sampler.start()
        self._before = self._cpu()
        self._started = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self._started
        self._done.set()
        self._sampler.join()
        after = self._cpu()
        self.cpu_seconds = {
            kind: sum(after[kind].values()) - sum(self._before[kind].values()) for kind in after
        }
        self._by_process = {
            pid: cpu - self._before[kind].get(pid, 0)
            for kind in after
            for pid, cpu in after[kind].items()
        }

    def cpu_of(self, pids: Iterable[int]) -> float:
        """The seconds of some of the metered processes, of those that lived to the end."""
        return sum(self._by_process.get(pid, 0) for pid in pids)

    def microseconds_each(self, count: int) -> dict[str, float]:
        each = {kind: 1e6 * cpu / count for kind, cpu in self.cpu_seconds.items()}
        return each | {"all": sum(each.values())}

    def _cpu(self) -> dict[str, dict[int, float]]:
        return {
            kind: {process.pid: _cpu_seconds(process) for process in family(pids)}
            for kind, pids in self._kinds.items()
        }

    def _sample(self) -> None:
        while True:
            for kind, processes in self._processes.items():
                self.peak_mb[kind] = max([self.peak_mb[kind], *map(_resident_mb, processes)])
            if self._done.wait(SAMPLE_EVERY):
                return


def family(pids: Iterable[int]) -> Iterator[psutil.Process]:
    for pid in pids:
        process = psutil.Process(pid)
        yield process
        yield from process.children(recursive=True)


def _cpu_seconds(process: psutil.Process) -> float:
    """With that of the children that have ended, such as autovacuum's workers."""
    with suppress(psutil.NoSuchProcess):
        times = process.cpu_times()
        return times.user + times.system + times.children_user + times.children_system
    return 0


def _resident_mb(process: psutil.Process) -> float:
    with suppress(psutil.NoSuchProcess):
        return process.memory_info().rss / 1e6
    return 0
