"""`make bench`: run the cases named, or all of them, and print their figures."""

import argparse
import math
import sys

from benchmarks import machine
from benchmarks.cases import CASES
from benchmarks.figures import Invalid, lines, missed
from benchmarks.running import run_case
from notifyhub.local.errors import StackError


def main() -> int:
    options = _options()
    print(machine.describe())
    misses, void = [], []
    for name in options.cases or CASES:
        print(f"\n{name}: {CASES[name].summary}", flush=True)
        stolen = machine.stolen_seconds()
        try:
            figures = run_case(CASES[name], options.scale, options.runs)
        except (Invalid, StackError) as error:
            print(f"  It could not be measured. {error}", flush=True)
            void.append(name)
            continue
        figures = {**figures, "CPU taken by the host, s": machine.stolen_seconds() - stolen}
        print(*lines(figures), sep="\n", flush=True)
        if missed(figures):
            misses.append(name)
    if void:
        print(f"\nNot measured: {', '.join(void)}")
    if options.scale < 1:
        print("\nTargets apply at full scale only.")
        return int(bool(void))
    if misses:
        print(f"\nMissed a target: {', '.join(misses)}")
    return int(bool(void or misses))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        epilog="cases:\n" + "\n".join(f"  {name:14}{c.summary}" for name, c in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size; default: 1")
    parser.add_argument("--runs", type=int, default=3, help="for each median; default: 3")
    options = parser.parse_args()
    if unknown := [name for name in options.cases if name not in CASES]:
        parser.error(f"No case is named {unknown[0]!r}. There are: {', '.join(CASES)}")
    if not 0 < options.scale < math.inf or options.runs < 1:
        parser.error("--scale and --runs must be above zero.")
    return options


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
