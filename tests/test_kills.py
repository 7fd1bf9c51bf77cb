"""A slice of `scripts/kill-runs`. It forks and adopts orphans, so it needs a process of its own."""

import subprocess
import sys
from pathlib import Path


def test_a_run_that_is_killed_resumes_to_the_result_of_an_unbroken_one():
    command = [sys.executable, "-m", "scripts.benchmarks.kills", "--count=12", "--seed=1"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    totals = dict(line.rsplit(": ", 1) for line in done.stdout.splitlines())
    assert totals["Kills inside a run"] == "12"
    assert int(totals["Steps compared"]) > 0
