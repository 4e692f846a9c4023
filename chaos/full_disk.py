"""PostgreSQL's disk filling up, and what the API must answer meanwhile."""

import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from chaos.rig import Rig, wait_for
from chaos.small_disk import SmallDisk, Unavailable, small_disk
from chaos.traffic import QUEUES, Notification

SPARE_BYTES = 100_000_000
TABLES = """
    SELECT CASE relkind WHEN 'r' THEN 'TABLE' ELSE 'INDEX' END, relname FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')
"""


def full_disk(rig: Rig) -> str:
    """Fill the tables' disk, but not the write-ahead log's, which would just stop PostgreSQL."""
    [(used,)] = rig.query("SELECT pg_database_size(current_database())")
    try:
        with small_disk(used + SPARE_BYTES) as disk:
            rig.query("CREATE TABLESPACE small LOCATION %s", disk.path)
            _move_tables(rig, "small")
            try:
                return _while_full(rig, disk)
            finally:
                disk.free()
                _move_tables(rig, "pg_default")
                rig.query("DROP TABLESPACE small")
                rig.query("CHECKPOINT")  # or a later recovery would look for that disk
    except Unavailable as reason:
        return f"left out: {reason}"


def _move_tables(rig: Rig, tablespace: str) -> None:
    for kind, name in rig.query(TABLES):
        rig.query(f"ALTER {kind} {name} SET TABLESPACE {tablespace}")


def _while_full(rig: Rig, disk: SmallDisk) -> str:
    began = time.time()

    def refused() -> int:
        disk.fill()  # again, should a vacuum have made room
        batch = [rig.traffic.aimed(QUEUES[0]) for _ in range(20)]
        probes.append(batch)
        rig.producer.ask("notifications/batch", {"notifications": [n.body() for n in batch]})
        return sum(a.status == 503 for a in rig.producer.answers if a.asked_at >= began)

    probes: list[list[Notification]] = []
    wait_for("the API to refuse", refused)
    wait_for("/readyz to fail", lambda: not _is_ready(rig))
    rig.hold()
    calls = refused()
    disk.free()
    for batch in probes:
        rig.producer.post(batch)
    wait_for("/readyz to pass", lambda: _is_ready(rig))
    return f"{calls} calls got 503, as did /readyz"


def _is_ready(rig: Rig) -> bool:
    with closing(HTTPConnection(urlsplit(rig.stack.url).netloc, timeout=30)) as connection:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
