"""Changes to runs, which are stored together with the counts that they affect."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from notifyhub.database import instances
from notifyhub.sequences import sql
from notifyhub.sequences.models import RunStatus, SequenceRun, StopReason
from preferences import bulk

OF_LIVE = ("step", "waiting_since", "wakes_at", "sends", "next_start", "goal_met_at")
OF_ENDED = (*OF_LIVE, "status", "ended_at", "reason", "detail", "data", "secrets")


class Changes:
    """For one transaction, which must hold the locks of the runs that it changes."""

    def __init__(self, now: datetime) -> None:
        self.now = now
        self.new: list[SequenceRun] = []
        self._changed: set[SequenceRun] = set()
        self._tallies = Counter[tuple[int, str]]()

    def add(self, run: SequenceRun) -> None:
        self.new.append(run)
        self._tallies[run.version_id, "started"] += 1

    def update(self, runs: Iterable[SequenceRun]) -> None:
        self._changed.update(runs)

    def count(self, run: SequenceRun, name: str, amount: int = 1) -> None:
        self._tallies[run.version_id, name] += amount
        self._changed.add(run)

    def finish(self, run: SequenceRun) -> None:
        self._end(run, RunStatus.FINISHED)

    def stop(self, run: SequenceRun, reason: StopReason, detail: str) -> None:
        if run.status == RunStatus.FINISHED:
            self.count(run, RunStatus.FINISHED, -1)
        run.reason, run.detail = reason, detail
        self._end(run, RunStatus.STOPPED)

    def save(self) -> None:
        """Call it last: the counts' rows then stay locked only until the commit."""
        stored = self._changed.difference(self.new)
        live = {run for run in stored if run.status == RunStatus.WAITING}
        for run in stored - live:
            run.data, run.secrets = None, ""  # they may not have been loaded
        for runs, columns in ((stored - live, OF_ENDED), (live, OF_LIVE)):
            if runs:
                rows, ids = bulk.json_rows(runs, ("id", *columns)), sql.array(r.id for r in runs)
                sql.run_text(bulk.update_sql(SequenceRun, columns), {"rows": rows, "ids": ids})
        instances.insert(self.new)
        if tallies := [
            {"version_id": version_id, "name": name, "count": count}
            for (version_id, name), count in self._tallies.items()
        ]:
            sql.run_prepared("tally", rows=sql.rows(tallies))

    def _end(self, run: SequenceRun, status: RunStatus) -> None:
        run.status, run.ended_at = status, self.now
        run.wakes_at = run.waiting_since = run.next_start = run.data = None
        run.secrets = ""
        self.count(run, status)
