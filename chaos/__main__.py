import argparse
import shutil
import signal
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from chaos.producer import Broken
from chaos.report import report
from chaos.rig import Plan, running
from chaos.run import FAULTS, run
from notifyhub.cli.arguments import positive
from notifyhub.local.errors import StackError

SHORT = Plan(
    notifications=600,
    faults=(
        "poison",
        "vendor-drops",
        "failover",
        "kill-worker",
        "term-worker",
        "restart-redis",
        "freeze-redis",
        "restart-postgres",
        "drop-connections",
    ),
    hold=1,
    lease=10,
    timeout=5,
    receipt_wait=10,
    patience=60,
)


def main() -> int:
    plan = _plan()
    began = time.monotonic()

    def tell(news: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s  {news}", file=sys.stderr, flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the stack is stopped
    state_dir = Path(tempfile.mkdtemp(prefix="notifyhub-chaos-"))
    tell(f"seed {plan.seed}: starting a stack in {state_dir}")
    try:
        with running(plan, state_dir) as rig:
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


def _plan() -> Plan:
    parser = argparse.ArgumentParser(
        "make chaos ARGS=",
        description="Send through the real stack while it fails. Exit 1 if a promise breaks.",
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("--seed", type=int, help="decides the traffic and the faults' order and targets")
    add("--short", action="store_true", help="fewer messages and faults, and leases of 10 s")
    add("--notifications", type=positive, metavar="N", help="at least this many")
    add("--faults", nargs="+", choices=FAULTS, metavar="FAULT", help=", ".join(FAULTS))
    add("--hold", type=positive, metavar="SECONDS", help="how long each fault lasts")
    add("--patience", type=positive, metavar="SECONDS", help="give up after so long stuck")
    add("--break-recovery", action="store_true", help="run without the tick, which must fail")
    given = vars(parser.parse_args())
    return replace(SHORT if given.pop("short", False) else Plan(), **given)


if __name__ == "__main__":
    sys.exit(main())
