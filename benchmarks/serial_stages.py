"""The parts of a campaign that more machines would not speed up, and the rate that each allows."""

from collections.abc import Iterator
from contextlib import suppress

import psutil
from django.db import connection

from benchmarks.meter import Meter, family
from benchmarks.rig import Rig

AIM = 50_000  # messages a second
# Each worker does more than its stage, so these are upper bounds.
WORKERS = {"pacer and ticks": "control", "expansion and upkeep": "background"}
WRITERS = ("walwriter", "checkpointer", "background writer")


def cpu_seconds(rig: Rig, meter: Meter) -> dict[str, float]:
    """A worker waits for its queries, so its stage includes their CPU in PostgreSQL."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pid, client_port, backend_type FROM pg_stat_activity")
        sessions = cursor.fetchall()
    stages = {}
    for stage, worker in WORKERS.items():
        ports = set(_ports(rig.pid(worker)))
        queries = meter.cpu_of(pid for pid, port, _ in sessions if port in ports)
        stages[stage] = meter.cpu_seconds[stage] + queries
    writers = meter.cpu_of(pid for pid, _, kind in sessions if kind in WRITERS)
    return stages | {"PostgreSQL's writers": writers, "Redis": meter.cpu_seconds["redis"]}


def _ports(pid: int) -> Iterator[int]:
    for process in family([pid]):
        with suppress(psutil.NoSuchProcess):
            yield from (each.laddr.port for each in process.net_connections("tcp"))
