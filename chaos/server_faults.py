"""Redis and PostgreSQL failing, and what the API must answer meanwhile."""

import signal
import time
from collections.abc import Collection

import redis

from chaos.rig import Rig, wait_for
from chaos.traffic import QUEUES

QUICKLY = 5.0  # seconds; loose enough for a busy machine, and far below any stuck socket's timeout
TIMES = 5


def flush_redis(rig: Rig) -> str:
    began = time.time()
    with _redis(rig) as client:
        for _ in range(TIMES):
            rig.hold(1 / TIMES)
            client.flushall()
    return _still_accepting(rig, began)


def restart_redis(rig: Rig) -> str:
    began = time.time()
    rig.stack.stop("redis")
    rig.hold()
    note = _still_accepting(rig, began)
    rig.stack.start("redis")
    return note


def freeze_redis(rig: Rig) -> str:
    began = time.time()
    rig.stack.signal("redis", signal.SIGSTOP)
    try:
        rig.hold()
        return _still_accepting(rig, began)
    finally:
        rig.stack.signal("redis", signal.SIGCONT)


def restart_postgres(rig: Rig) -> str:
    rig.hold(rig.random.uniform(0.2, 0.4))
    rig.stack.stop("postgres")
    began = time.time()
    probe = rig.traffic.aimed(QUEUES[0])
    rig.producer.ask("notifications", probe.body())
    rig.hold(0.6)
    note = _judge(rig, began, (503,), "PostgreSQL")
    rig.stack.start("postgres")
    rig.producer.post([probe])
    return note


def kill_postgres(rig: Rig) -> str:
    rig.hold(rig.random.uniform(0.2, 0.6))
    killed = rig.stack.pid("postgres")
    rig.stack.signal("postgres", signal.SIGKILL, children=True)
    wait_for("a new PostgreSQL", lambda: rig.stack.pid("postgres") not in (killed, None))
    return ""


def drop_connections(rig: Rig) -> str:
    dropped = 0
    for _ in range(TIMES):
        rig.hold(1 / TIMES)
        dropped += len(
            rig.query(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
            )
        )
    with _redis(rig) as client:
        client.client_kill_filter(_type="normal", skipme=True)
    return f"{dropped} to PostgreSQL, and all to Redis"


def _redis(rig: Rig) -> redis.Redis:
    return redis.Redis.from_url(rig.stack.env["REDIS_URL"])


def _still_accepting(rig: Rig, since: float) -> str:
    rig.producer.post([rig.traffic.aimed(QUEUES[0])])
    return _judge(rig, since, (200, 202), "Redis")


def _judge(rig: Rig, since: float, wanted: Collection[int], server: str) -> str:
    answers = [answer for answer in rig.producer.answers if answer.asked_at >= since]
    slowest = max(answer.seconds for answer in answers)
    if wrong := {answer.status for answer in answers} - {*wanted}:
        rig.problems.append(f"While {server} was failing, the API answered {sorted(wrong)}.")
    if slowest > QUICKLY:
        rig.problems.append(f"While {server} was failing, the API took {slowest:.1f} s to answer.")
    right = sum(answer.status in wanted for answer in answers)
    verb = "got 503" if 503 in wanted else "accepted"
    return f"{right} of {len(answers)} calls {verb}, within {slowest:.2f} s"
