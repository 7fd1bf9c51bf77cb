"""Usage: engine_sample.py WORKLOAD CASE DIRECTORY  Times one call in a process of its own.

It runs in either side's environment, so it needs only the standard library.
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

SIDES = ("ours", "peer", "peer default")
HANDLERS = ("sync", "async")
CHAIN = 1_000
LINTED = "pipelines/pr-review.dot"


class Case(NamedTuple):
    side: str
    shape: str
    """`loop` or `chain`."""
    handler: str
    steps: int


def main(workload, written, directory):
    case = Case(*json.loads(written))
    side = import_module(f"scripts.benchmarks.engine_{case.side.split()[0]}")
    # Both sides import some of their code only when it is first used.
    with TemporaryDirectory(dir=Path.cwd()) as scratch:
        side.whole(case._replace(steps=2), Path(scratch))
    began = perf_counter()
    counted = getattr(side, workload)(case, Path(directory))
    print(json.dumps({"seconds": perf_counter() - began, "counted": counted}))


if __name__ == "__main__":
    main(*sys.argv[1:])
