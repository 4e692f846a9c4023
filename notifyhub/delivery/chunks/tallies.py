"""A run's counts as chunks change. A person in a chunk counts once, and after that by delivery."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from notifyhub.delivery import sql
from notifyhub.delivery.models import Chunk


def add(run_id: int, channel: str, amounts: Mapping[str, int]) -> None:
    if changed := {name: amount for name, amount in amounts.items() if amount}:
        sql.run_prepared("tally", run=run_id, channel=channel, amounts=json.dumps(changed))


def replace(chunk: Chunk, people: int, deliveries: Iterable[tuple[str, str]]) -> None:
    """Count deliveries, each a channel and a status, in place of so many of a chunk's people."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    counts[chunk.channel][chunk.status] -= people
    for channel, status in deliveries:
        counts[channel][status] += 1
    for channel, amounts in counts.items():
        add(chunk.run_id, channel, amounts)
