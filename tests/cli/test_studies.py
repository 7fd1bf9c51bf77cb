import json
import shlex
from pathlib import Path

from tests.repositories import commit

STORED = Path(__file__).parents[1] / "stored/simulation-1.json"


def test_a_simulation_is_printed_with_a_command_that_replays_it(attractor, project, logs):
    commit(project, {"orders/web.py": "PAGE_SIZE = 20\n"})
    ran = attractor("run", "simulate-replay", "--param", f"simulation=@{STORED}", "--logs-root", str(logs))
    assert (ran.returncode, "Replayed: Hidden orders" in ran.stdout) == (0, True), ran.stderr
    [command] = [line for line in ran.stdout.splitlines() if "attractor run simulate-replay" in line]
    scenarios = json.loads(attractor(*shlex.split(command)[1:], "--json").stdout)["simulation"]["scenarios"]
    assert [(one["changes"], one["moved"]) for one in scenarios] == [
        ({}, []),
        ({"most_orders": 22}, ["hidden"]),
    ]
