"""The script that `Checkout` runs with another commit's Python and packages.

Its imports resolve in that commit, so it may use only what every release's benchmarks have. For
a portable case, `benchmarks` is this tree's.
"""

import json
import runpy
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.cases import CASES
from benchmarks.figures import Invalid, Spread, Target
from notifyhub.local.errors import StackError

# Not under `__main__`, since the process that runs the case imports this file again.
if sys.argv[2:3] == ["portable"]:
    from benchmarks import former_names

    former_names.install()


def _answer(question: str, *arguments: str) -> Any:
    if question == "list":
        return list(CASES)
    if question == "standalone":
        file, function = arguments
        return runpy.run_path(file)[function]()
    # Imported here, since a standalone case may measure this process.
    from benchmarks.running import run_case

    name, scale = arguments
    return run_case(CASES[name], float(scale), 1)


def _plain(figure: Any) -> Any:
    if isinstance(figure, Mapping):
        return {name: _plain(inner) for name, inner in figure.items()}
    if isinstance(figure, Target):
        return figure.measured.median
    return figure.median if isinstance(figure, Spread) else figure


if __name__ == "__main__":
    try:
        answer = {"result": _plain(_answer(*sys.argv[2:]))}
    except (Invalid, StackError) as error:
        answer = {"error": str(error)}
    except KeyboardInterrupt:
        sys.exit(130)
    Path(sys.argv[1]).write_text(json.dumps(answer, default=str))
