import os
import subprocess
import sys

import psutil
import pytest

from benchmarks.figures import Invalid
from benchmarks.footprint import OTHERS, QUEUES, by_service, cpu_seconds, unsent

# Four generations. The youngest uses 0.3 s of CPU and ends; the others wait for stdin to close.
FAMILY = """
import os, sys, time
for generation in range(3):
    if os.fork():
        break
else:
    while time.process_time() < 0.3:
        pass
    os._exit(0)
if generation == 2:
    os.wait()
    print(os.getppid(), os.getpid(), flush=True)
sys.stdin.read()
"""


@pytest.fixture
def family():
    """A process, its child and its grandchild."""
    command = [sys.executable, "-c", FAMILY]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        pids = [process.pid, *map(int, process.stdout.readline().split())]
        yield [psutil.Process(pid) for pid in pids]


def test_the_cpu_of_a_descendant_that_has_ended_counts_once(family):
    living = sum(sum(process.cpu_times()[:2]) for process in family)

    assert cpu_seconds(family[0]) - living == pytest.approx(0.3, abs=0.1)


def test_each_process_counts_under_the_nearest_service(family):
    owner, child, grandchild = family

    assert by_service(owner, {"web": child.pid}) == {"web": [child, grandchild], OTHERS: [owner]}
    assert by_service(owner, {"web": child.pid, "beat": grandchild.pid}) == {
        "web": [child],
        "beat": [grandchild],
        OTHERS: [owner],
    }


def test_a_service_that_would_not_be_counted_makes_the_run_void(family):
    with pytest.raises(Invalid, match=r": flower, redis\.$"):
        by_service(family[0], {"web": family[1].pid, "flower": None, "redis": os.getpid()})


def test_a_queue_has_sent_once_its_own_message_reached_every_address():
    arrivals = [
        {"channel": "push", "body": "push.high"},
        {"channel": "push", "body": "push.high"},
        {"channel": "push", "body": "push.bulk"},
        {"channel": "email", "body": "email.high\n"},
        {"channel": "sms", "body": "email.bulk"},
        {"channel": "sms", "body": "sms.bulk"},
    ]

    assert unsent([], []) == QUEUES
    assert unsent(arrivals, [{"body": "in_app.bulk"}]) == [
        "push.bulk",
        "email.bulk",
        "sms.high",
        "in_app.high",
    ]
