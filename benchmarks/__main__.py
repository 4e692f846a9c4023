"""`make bench`: run the cases named, or all of them, and print their figures."""

import argparse
import math
import sys

from benchmarks import machine
from benchmarks.cases import CASES
from benchmarks.checkout import THIS_TREE, Checkout, CheckoutError, of_commit
from benchmarks.comparison import compare
from benchmarks.figures import Figures, Invalid, lines, medians, missed
from benchmarks.running import run_case
from notifyhub.local.errors import StackError
from notifyhub.local.programs import cache_dir


def main() -> int:
    options = _options()
    peer, names = None, options.cases or list(CASES)
    if options.against is not None:
        try:
            peer = of_commit(options.against, cache_dir() / "commits")
            names = _shared_cases(peer, options.cases)
        except (CheckoutError, Invalid) as error:
            print(error, file=sys.stderr)
            return 2
    print(machine.describe())
    misses, void = [], []
    for name in names:
        print(f"\n{name}: {CASES[name].summary}", flush=True)
        stolen = machine.stolen_seconds()
        try:
            if peer:
                print(*compare(THIS_TREE, peer, name, options.scale, options.runs), sep="\n")
            else:
                figures = _measure(name, options.scale, options.runs)
                print(*lines(figures), sep="\n")
                if missed(figures):
                    misses.append(name)
        except (Invalid, StackError) as error:
            print(f"  It could not be measured. {error}", flush=True)
            void.append(name)
            continue
        print(*lines({"CPU taken by the host, s": machine.stolen_seconds() - stolen}), flush=True)
    if void:
        print(f"\nNot measured: {', '.join(void)}")
    if options.scale < 1 and not peer:
        print("\nTargets apply at full scale only.")
        return int(bool(void))
    if misses:
        print(f"\nMissed a target: {', '.join(misses)}")
    return int(bool(void or misses))


def _measure(name: str, scale: float, runs: int) -> Figures:
    if CASES[name].standalone:
        return medians([THIS_TREE.measure(name, scale) for _ in range(runs)])
    return run_case(CASES[name], scale, runs)


def _shared_cases(peer: Checkout, chosen: list[str]) -> list[str]:
    """The chosen cases, or with none chosen, all that the peer can run."""
    names = chosen or list(CASES)
    if lacking := peer.lacks(names):
        problem = f"{peer.name} has no case named {' or '.join(lacking)}."
        if chosen:
            raise CheckoutError(problem)
        print(f"{problem} The others will run.")
    return [name for name in names if name not in lacking]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        epilog="cases:\n" + "\n".join(f"  {name:16}{c.summary}" for name, c in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size; default: 1")
    parser.add_argument("--runs", type=int, default=3, help="for each median; default: 3")
    parser.add_argument(
        "--against", metavar="COMMIT", help="also run that commit, in turns, and print the ratios"
    )
    options = parser.parse_intermixed_args()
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
