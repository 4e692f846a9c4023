"""A run's counts as chunks change. A person in a chunk counts once, and after that by delivery."""

import json
from collections.abc import Mapping

from notifyhub.delivery import sql


def add(run_id: int, channel: str, amounts: Mapping[str, int]) -> None:
    if changed := {name: amount for name, amount in amounts.items() if amount}:
        sql.run_prepared("tally", run=run_id, channel=channel, amounts=json.dumps(changed))
