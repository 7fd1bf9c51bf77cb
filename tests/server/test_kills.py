"""Slices of `scripts/kill-servers`."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("database", "count"), [("postgres", 12), pytest.param("sqlite", 40, marks=pytest.mark.campaign)]
)
def test_nothing_acknowledged_is_lost_or_posted_twice_when_processes_are_killed(database, count):
    options = [f"--database={database}", f"--count={count}", "--kills=1", "--workers=1", "--seed=1"]
    command = [sys.executable, "-m", "scripts.benchmarks.server_kills", *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    totals = {name: int(total) for name, total in (line.split(": ") for line in done.stdout.splitlines())}
    assert (totals["Kills"], totals.get("Database restarts", 0)) == (1, int(database == "postgres"))
    assert totals["Deliveries acknowledged"] >= count
    assert totals["Reviews posted"] > 0
