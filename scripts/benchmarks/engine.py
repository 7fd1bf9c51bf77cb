"""Runs the same graphs through this engine and through LangGraph with SQLite, and prints what each cost.

A missed target is shown in the table. The exit code is non-zero only if a side failed to install or run.
"""

import argparse
import json
import os
import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from scripts.benchmarks.engine_report import report
from scripts.benchmarks.engine_sample import CHAIN, HANDLERS, LINTED, SIDES, Case
from scripts.benchmarks.installs import LANGGRAPH, output

_PINS = ("langgraph==1.3.6", "langgraph-checkpoint==4.4.2", "langgraph-checkpoint-sqlite==3.2.0")
_STARTS_PER_RUN = 3


def _arguments():
    parser = argparse.ArgumentParser(prog="scripts/benchmark-engine", description=__doc__)
    option = parser.add_argument
    option("--runs", type=int, default=5, help="samples of each case (default: %(default)s)")
    option("--steps", type=int, nargs="+", default=[100, 1_000, 10_000], help="default: %(default)s")
    option(
        "--directory", type=Path, help="on a disk, and outside any repository (default: the temporary one)"
    )
    arguments = parser.parse_args()
    if arguments.runs < 1 or min(arguments.steps) < 2:
        parser.error("--runs must be at least 1, and --steps at least 2")
    if arguments.directory and not arguments.directory.is_dir():
        parser.error(f"{arguments.directory} is not a directory")
    if not shutil.which("strace"):
        parser.error("strace, which counts each side's syncs, is not installed. Install it.")
    return arguments


def _call(workload, case, directory, expected, wrapper=()):
    python = sys.executable if case.side == "ours" else LANGGRAPH.python
    command = [python, "-P", "-m", "scripts.benchmarks.engine_sample", workload, json.dumps(case), directory]
    sample = json.loads(output([*wrapper, *command], directory.parent))
    if sample["counted"] != expected:
        raise SystemExit(f"error: {case} counted to {sample['counted']}, and not to {expected}.")
    return sample["seconds"]


def _whole(case, home):
    with TemporaryDirectory(dir=home) as name:
        seconds = _call("whole", case, Path(name), case.steps)
        files = [path.lstat() for path in Path(name).rglob("*")]
    return {
        "seconds": seconds,
        "bytes": sum(file.st_size for file in files),
        "allocated": sum(file.st_blocks * 512 for file in files),
    }


def _syncs(case, home):
    """Counted in a run of its own, since tracing slows it."""
    with TemporaryDirectory(dir=home) as name:
        log = home / "syncs.log"
        strace = ["strace", "--follow-forks", "--seccomp-bpf", "-y", "--trace=fsync,fdatasync", "-o", log]
        _call("whole", case, Path(name), case.steps, strace)
        return len(re.findall(rf"sync\(\d+<{re.escape(name)}", log.read_text()))


def _resume(case, stopped):
    with TemporaryDirectory(dir=stopped.parent) as name:
        shutil.copytree(stopped, name, dirs_exist_ok=True)
        for file in Path(name).iterdir():  # or the resume's first sync would pay for the copy
            with file.open() as opened:
                os.fsync(opened)
        return _call("go_on", case, Path(name), case.steps)


def _start(side):
    ours = [Path(sys.executable).with_name("attractor"), "lint", LINTED]
    peer = [LANGGRAPH.python, "-c", "from langgraph.graph import StateGraph"]
    began = perf_counter()
    output(ours if side == "ours" else peer)
    return perf_counter() - began


def _measure(runs, sizes, home):
    works = [("loop", handler, steps) for handler in HANDLERS for steps in sizes]
    works.append(("chain", "sync", min(CHAIN, sizes[-1])))
    stopped = {Case(side, "loop", "sync", sizes[-1]): home / side for side in SIDES[:2]}
    print("Preparing.", file=sys.stderr)
    for case, directory in stopped.items():
        directory.mkdir()
        _call("stop_before_the_last_step", case, directory, case.steps - 1)
        _start(case.side)
    traced = (Case(side, "loop", handler, sizes[0]) for side in SIDES for handler in HANDLERS)
    syncs = {case: _syncs(case, home) for case in traced}

    wholes, resumes, starts = defaultdict(list), defaultdict(list), defaultdict(list)
    for number in range(runs):
        print(f"Round {number + 1} of {runs}.", file=sys.stderr)
        turn = number % len(SIDES)
        for case in (Case(side, *work) for work in works for side in SIDES[turn:] + SIDES[:turn]):
            wholes[case].append(_whole(case, home))
        for case, directory in stopped.items():
            resumes[case].append(_resume(case, directory))
        for side in SIDES[:2] * _STARTS_PER_RUN:
            starts[side].append(_start(side))
    return wholes, syncs, resumes, starts


def main():
    arguments = _arguments()
    with TemporaryDirectory(prefix="benchmark-engine-", dir=arguments.directory) as name:
        home = Path(name).resolve()
        disk = output(["df", "--output=fstype", home]).split()[-1]
        if disk in ("tmpfs", "ramfs"):
            raise SystemExit(f"error: {home.parent} is in memory, where a sync is free. Give a --directory.")
        if any((path / ".git").exists() for path in home.parents):
            raise SystemExit(f"error: {home.parent} is in a repository. Give a --directory outside it.")
        LANGGRAPH.provide(_PINS)
        samples = _measure(arguments.runs, sorted(set(arguments.steps)), home)
    print(report(*samples, disk, _PINS))


if __name__ == "__main__":
    main()
