"""What a case is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from benchmarks.figures import Invalid
from benchmarks.sink import Sink
from notifyhub.local.stack import Stack


@dataclass(frozen=True)
class Rig:
    stack: Stack  # only PostgreSQL and Redis are running, and this process's Django uses them
    sink: Sink  # every provider of the stack points at it
    folder: Path  # for scratch files
    scale: float
    runs: int

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))

    def pid(self, name: str) -> int:
        if (pid := self.stack.pid(name)) is None:
            raise Invalid(f"{name} is not running:\n{self.stack.log(name)}")
        return pid

    def servers(self) -> dict[str, list[int]]:
        """The processes that NotifyHub and its peers share, for a `Meter`."""
        return {
            "postgres": [self.pid("postgres")],
            "redis": [self.pid("redis")],
            "sink": self.sink.pids,
        }

    def apply_catalog(self, catalog: Mapping[str, object]) -> None:
        from django.core.management import call_command

        path = self.folder / "catalog.yaml"
        path.write_text(yaml.safe_dump(catalog, sort_keys=False))
        with (self.folder / "catalog.log").open("w") as log:
            call_command("catalog", "apply", str(path), stdout=log)
