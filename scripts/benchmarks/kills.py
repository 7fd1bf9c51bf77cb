"""Kills runs of random graphs with SIGKILL, resumes them, and compares each with an unbroken run.

A seed fixes the graphs and the aim of each kill. Where a kill lands also depends on the system's timing.
The exit code is non-zero if any check failed, and the directories of those runs are kept. Linux only.
"""

import argparse
import ctypes
import json
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import chdir, suppress
from itertools import count
from pathlib import Path
from random import Random

from attractor import events, resume, run
from attractor.record.journal import FILE_NAME
from scripts.benchmarks.random_graphs import (
    EXECUTIONS,
    LINGER,
    MAIN,
    NODE_TYPES,
    RandomGraph,
    answer_to,
    note,
)

_PR_SET_CHILD_SUBREAPER = 36
_MOST_KILLS_OF_A_RUN = 4
_MOST_FAILURES = 5
_SECONDS_TO_DIE = 5
_SECONDS_TO_RUN = 120
_OVER = ("finished", "failed")
_INSIDE = "Kills inside a run"
_NOT_COUNTED = "Kills not counted (before a run, after it, or between a wait and its resume)"


class Broken(Exception):
    """A promise that a run did not keep."""


class Site:
    """One run of a graph: its working directory, its records, and what was seen of it from outside."""

    def __init__(self, home, graph):
        self.work, self.records = home / "work", home / "run"
        self.journal, self.executions = self.records / FILE_NAME, self.work / EXECUTIONS
        self.announced, self.ending = home / "announced.log", home / "ending.json"
        self.work.mkdir(parents=True)
        for name, text in graph.files.items():
            (self.work / name).write_text(text)

    def carry_on(self):
        """Takes the run from wherever it stands to its end, and answers each gate in a resume of its own."""

        def listen(event):
            if isinstance(event, events.Step):
                note(self.announced, event.path)

        options = {"node_types": NODE_TYPES, "on_event": listen}
        with chdir(self.work):
            begun = self.journal.exists()
            result = (
                resume(self.records, **options) if begun else run(MAIN, logs_root=self.records, **options)
            )
            while result.state == "waiting":
                asked = result.questions[0]
                result = resume(self.records, answer=answer_to(asked), gate=asked.id, **options)
        ending = {name: getattr(result, name) for name in ("state", "status", "reason", "context")}
        self.ending.write_text(json.dumps(ending))

    def entries(self):
        """Read without the library, whose reading is under test."""
        return [json.loads(line) for line in _lines(self.journal)]

    def steps(self):
        return [entry for entry in self.entries() if "outcome" in entry]

    def state(self):
        """Empty while the run is at work."""
        entries = self.entries()
        return entries[-1].get("state", "") if entries else "not begun"

    def size(self):
        return self.journal.stat().st_size if self.journal.exists() else 0


def _lines(file):
    return [line.decode() for line in file.read_bytes().split(b"\n")[:-1]] if file.exists() else []


def _in_a_child(site, aim=None):
    """Gives whether the child was killed. `aim` is a size of the journal, and a delay after it."""
    child = os.fork()
    if not child:
        try:
            signal.alarm(_SECONDS_TO_RUN)
            site.carry_on()
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    if aim:
        size, delay = aim
        while site.size() < size and not os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            time.sleep(0.0002)
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    _expect_no_process(site)
    if code and not (aim and code == -signal.SIGKILL):
        raise Broken(f"the run crashed or hung, with exit code {code}")
    return bool(code)


def _expect_no_process(site):
    """This process adopts every orphan below it, so any child that it still has is the run's."""
    (site.work / LINGER).touch()
    deadline, left = time.monotonic() + _SECONDS_TO_DIE, {}
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            if time.monotonic() > deadline:
                for orphan, name in _children():
                    left[orphan] = name
                    os.kill(orphan, signal.SIGKILL)
            time.sleep(0.002)
    (site.work / LINGER).unlink()
    if left:
        raise Broken(f"processes outlived the run: {', '.join(left.values())}")


def _children():
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, fields = file.read_text().partition("(")[2].rpartition(")")
            if int(fields.split()[1]) == os.getpid():
                yield int(file.parent.name), name


def _aim(random, site, size, seconds):
    """A moment by the clock favours slow steps, and one by the journal's length favours quick ones."""
    if random.random() < 0.3:
        return 0, random.uniform(0, seconds * max(1 - site.size() / size, 0.05))
    return random.uniform(site.size(), size), random.choice([0, random.uniform(0, 0.01)])


def _expect_same(what, expected, found):
    for key in expected | found:
        values = [
            json.dumps(side[key], sort_keys=True) if key in side else "absent" for side in (expected, found)
        ]
        if values[0] != values[1]:
            raise Broken(f'{what} "{key}" is {values[1]:.300}, and in the unbroken run {values[0]:.300}')


def _expect_none(paths, cause):
    if paths:
        raise Broken(f"{cause}: {', '.join(sorted(paths)[:5])}")


def _unbroken(site, graph):
    """It runs in this process, so that each child starts with everything loaded. Gives the seconds."""
    began = time.monotonic()
    site.carry_on()
    seconds = time.monotonic() - began
    _expect_no_process(site)
    if site.state() not in _OVER:
        raise Broken(f"the unbroken run stopped: {site.entries()[-1]['reason']}")
    paths = {step["path"] for step in site.steps()}
    working = {path for path in paths if path.rpartition("/")[2].partition("#")[0] in graph.working}
    _expect_none(working - set(_lines(site.executions)), "steps are missing from the nodes' own log")
    return seconds


def trial(seed, home, wanted):
    """Runs one graph unbroken, and again with at most `wanted` kills inside it. Gives what to count."""
    graph, random = RandomGraph(seed), Random(f"kills {seed}")
    whole, site = Site(home / "unbroken", graph), Site(home / "killed", graph)
    seconds = _unbroken(whole, graph)

    seen, kills = Counter(), []
    while _in_a_child(site, _aim(random, site, whole.size(), seconds)):
        held, executed = {step["path"] for step in site.steps()}, _lines(site.executions)
        _expect_none(set(_lines(site.announced)) - held, "steps that were announced are not in the journal")
        if site.state() in _OVER:
            # Such a run can't be resumed for its final context, so its earlier kills don't count either.
            return Counter({_NOT_COUNTED: len(kills) + 1})
        if site.state():
            seen[_NOT_COUNTED] += 1
        else:
            seen[_INSIDE] += 1
            seen[f"{_INSIDE}, resumed from an earlier kill"] += bool(kills)
            seen[f"{_INSIDE}, with a node begun and not recorded"] += bool(set(executed) - held)
            seen[f"{_INSIDE}, last in a branch or child"] += "/" in "".join(executed[-1:])
        kills.append((held, len(executed)))
        if seen[_INSIDE] == wanted or len(kills) == _MOST_KILLS_OF_A_RUN or random.random() < 0.5:
            _in_a_child(site)
            break

    for held, logged in kills:
        _expect_none(held.intersection(_lines(site.executions)[logged:]), "steps in the journal ran again")
    _compare(whole, site)
    if seen[_INSIDE]:
        seen["Steps compared"] = len(whole.steps())
        seen.update(["Graphs compared", f"Graphs that ended in {whole.entries()[-1]['status']}"])
        seen.update(f"Graphs with the part: {part}" for part in +graph.parts)
    return seen


def _compare(whole, killed):
    recorded = Counter(step["path"] for step in killed.steps())
    _expect_none([path for path, times in recorded.items() if times > 1], "steps were recorded twice")
    outcomes = [{step["path"]: step["outcome"] for step in site.steps()} for site in (whole, killed)]
    _expect_same("the outcome of", *outcomes)
    endings = [json.loads(site.ending.read_text()) for site in (whole, killed)]
    _expect_same("the context's", *(ending.pop("context") for ending in endings))
    _expect_same("the result's", *endings)


def main():
    parser = argparse.ArgumentParser(prog="scripts/kill-runs", description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="kills inside a run (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="of the first graph (default: %(default)s)")
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be at least 1")
    if sys.platform != "linux" or ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        parser.error("can't adopt orphaned processes. That takes Linux.")

    home, totals, failures = Path(tempfile.mkdtemp(prefix="kill-runs-")), Counter(), 0
    tempfile.tempdir = tempfile.mkdtemp(dir=home)  # a killed run can't remove its temporary files
    for seed in count(arguments.seed):
        wanted = arguments.count - totals[_INSIDE]
        if not wanted or failures == _MOST_FAILURES:
            break
        try:
            totals += trial(seed, home / str(seed), wanted)
        except Broken as broken:
            failures += 1
            print(f"seed {seed}: {broken}. See {home / str(seed)}.", file=sys.stderr)
        else:
            shutil.rmtree(home / str(seed))
    shutil.rmtree(tempfile.tempdir if failures else home)
    for name in sorted(totals):
        print(f"{name}: {totals[name]}")
    print(f"Failures: {failures}")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
