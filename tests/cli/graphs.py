"""Small graphs, and ways to follow a run of one from outside."""

import json
import shlex
import time

GATE = """
    ask [shape=hexagon, label="Ship it?"]
    undo [shape=parallelogram, tool_command="echo undone"]
    ask -> done [label="[Y] Yes"]
    ask -> undo [label="[N] No"]
    undo -> done
"""


def dot(body):
    return f"digraph g {{\n    start [shape=Mdiamond]\n    done [shape=Msquare]\n{body}\n}}\n"


def tool(name, command):
    return f"{name} [shape=parallelogram, tool_command={json.dumps(command)}]\n"


def commands(**steps):
    """One command after another."""
    return dot("".join(map(tool, steps, steps.values())) + " -> ".join(["start", *steps, "done"]))


def offered(output):
    """The arguments of each resume command that was printed."""
    lines = (line.partition("attractor resume ")[2] for line in output.splitlines())
    return [["resume", *shlex.split(line)] for line in lines if line]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
