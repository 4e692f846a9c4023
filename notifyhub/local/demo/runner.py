"""Starting the throwaway stack, and playing scenes on it."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import yaml

from notifyhub.catalog import STARTER
from notifyhub.local.demo.script import FINALE, PROCESSES
from notifyhub.local.demo.stage import Check, Entry, Scene, Stage
from notifyhub.local.stack import Stack

ADDITIONS = Path(__file__).with_name("catalog.yaml")
LOG_LINES = 15


@dataclass(frozen=True, slots=True)
class Played:
    title: str
    entries: Sequence[Entry]

    @property
    def checks(self) -> list[Check]:
        return [entry for entry in self.entries if isinstance(entry, Check)]

    @property
    def held(self) -> bool:
        return bool(self.checks) and all(check.held for check in self.checks)


@contextmanager
def throwaway_stack() -> Iterator[Stack]:
    with TemporaryDirectory(prefix="notifyhub-demo-") as name:
        folder = Path(name)
        (folder / "catalog.yaml").write_text(_catalog(), encoding="utf-8")
        with Stack(folder / "state", catalog=folder / "catalog.yaml", only=PROCESSES) as stack:
            yield stack


def play(stack: Stack, scenes: Sequence[Scene]) -> Generator[Played, None, None]:
    """Play the scenes concurrently and yield results in order. Closing stops the rest."""
    stop = Event()

    def one(scene: Scene) -> Played:
        stage = Stage(stack, stop)
        try:
            scene.play(stage)
        except Exception as error:  # fails the demo, but the other scenes still report
            problem = f"{type(error).__name__}: {error}"
            stage.entries.append(Check("The scene ran to its end", held=False, detail=problem))
        return Played(scene.title, stage.entries)

    with ThreadPoolExecutor(len(scenes)) as pool:
        try:
            yield from pool.map(one, scenes)
            yield one(FINALE)
        finally:
            stop.set()


def last_logs(stack: Stack) -> dict[str, list[str]]:
    """The end of each process's log, for a failed demo, since the files go with the stack."""
    logs = {name: stack.log(name).splitlines()[-LOG_LINES:] for name in PROCESSES}
    return {name: lines for name, lines in logs.items() if lines}


def _catalog() -> str:
    catalog = yaml.safe_load(STARTER.read_bytes())
    for section, entries in yaml.safe_load(ADDITIONS.read_bytes()).items():
        if isinstance(entries, list):
            catalog[section] = catalog.get(section, []) + entries
        else:
            catalog[section] = catalog.get(section, {}) | entries
    return yaml.safe_dump(catalog, sort_keys=False)
