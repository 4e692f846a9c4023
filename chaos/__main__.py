import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from chaos import log_faults
from chaos.network import isolate
from chaos.producer import Broken
from chaos.report import report
from chaos.rig import Plan, running
from chaos.run import FAULTS, run
from notifyhub.cli.arguments import positive
from notifyhub.local import programs
from notifyhub.local.errors import StackError

SHORT = Plan(
    notifications=600,
    faults=(
        "poison",
        "vendor-drops",
        "failover",
        "bad-destinations",
        "kill-worker",
        "term-worker",
        "restart-redis",
        "freeze-redis",
        "restart-postgres",
        "drop-connections",
        "vendor-slow",
        "freeze-worker",
        "full-disk",
        "flood",
        "stalled-requests",
        "huge-requests",
        "campaign-in-outage",
        "pause-campaigns",
        "kill-chunk-holders",
        "freeze-chunk-holder",
        "kill-broadcast",
        "early-receipts",
        "kill-stepper",
        "new-partitions",
        "drop-partitions",
        "kill-archiver",
    ),
    hold=1,
    lease=10,
    timeout=5,
    receipt_wait=10,
    stall_timeout=60,
    urgent_limit=None,  # the short run shares the CPU with other tests
)
FOR_A_MILLION = 23_000  # people


def main() -> int:
    options = _options()
    if options.pop("hosts", False):
        return _on_two_hosts()
    plan = replace(SHORT if options.pop("short", False) else Plan(), **options)
    began = time.monotonic()

    def tell(news: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s  {news}", file=sys.stderr, flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the stack is stopped
    state_dir = Path(tempfile.mkdtemp(prefix="notifyhub-chaos-"))
    tell(f"seed {plan.seed}: starting a stack in {state_dir}")
    try:
        with running(plan, state_dir, log_faults.prepare) as rig:
            result = run(rig, tell)
    except (Broken, StackError) as error:
        print(f"FAILED: {error}")
        return 1
    except KeyboardInterrupt:
        shutil.rmtree(state_dir)
        return 130
    tell("done")
    print(f"\n{report(result)}")
    if result.problems:
        print(f"The logs and the database are kept in {state_dir}")
        return 1
    shutil.rmtree(state_dir)
    return 0


def _on_two_hosts() -> int:
    if os.geteuid() or not (shutil.which("ip") and shutil.which("unshare")):
        sys.exit("--hosts needs Linux, root, and the programs ip and unshare.")
    programs.postgres_folder(), programs.program("redis-server")  # download before isolating
    command = isolate([sys.executable, "-m", "chaos.hosts"])
    os.execvp(command[0], command)


def _options() -> dict[str, Any]:
    parser = argparse.ArgumentParser(
        "make chaos ARGS=",
        description="Send through the real stack while it fails. Exit 1 if a promise breaks.",
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("--seed", type=int, help="decides the traffic and the faults' order and targets")
    add("--short", action="store_true", help="fewer messages and faults; speed is not judged")
    add("--notifications", type=positive, metavar="N", help="at least this many")
    add("--people", type=positive, metavar="N", help="who get a push campaign in each fault")
    add(
        "--million",
        dest="people",
        action="store_const",
        const=FOR_A_MILLION,
        help="campaigns so large that the run has a million messages",
    )
    add("--faults", nargs="+", choices=FAULTS, metavar="FAULT", help=", ".join(FAULTS))
    add("--hold", type=positive, metavar="SECONDS", help="how long each fault lasts")
    add(
        "--patience",
        dest="stall_timeout",
        type=positive,
        metavar="SECONDS",
        help="give up after so long stuck",
    )
    add("--break-recovery", action="store_true", help="recover no lease, which must fail")
    add("--hosts", action="store_true", help="instead, cut off one of two hosts; needs root")
    return vars(parser.parse_args())


if __name__ == "__main__":
    sys.exit(main())
