"""Usage: agent_sample.py SIDE MODEL DIRECTORY  One run of an agent, in a process of its own.

It runs in either side's environment, so it needs only the standard library.
"""

import json
import os
import re
import sys
from importlib import import_module
from pathlib import Path
from time import process_time

SIDES = ("ours", "peer", "peer unstored")
TASK = "Count, as you are told to."


def main(side, model, name):
    directory = Path(name)
    (directory / "pid").write_text(str(os.getpid()))
    sessions = None if side == "peer unstored" else directory / "sessions"
    import_module(f"scripts.benchmarks.agent_{side.split()[0]}").run(model, TASK, Path.cwd(), sessions)
    # The peak that getrusage gives starts at the parent's.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(json.dumps({"cpu": process_time(), "memory": int(peak[1]) / 1024}))


if __name__ == "__main__":
    main(*sys.argv[1:])
