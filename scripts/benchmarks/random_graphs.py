"""Random graphs whose every node is a pure function of its step path and its context.

A node's result depends on the whole context, so a resume that gets one value wrong changes all that follows.
"""

import asyncio
import json
import time
from collections import Counter
from hashlib import sha256
from itertools import count, pairwise
from pathlib import Path
from random import Random

from attractor import Outcome

MAIN = "main.dot"
EXECUTIONS = "executions.log"
"""In the working directory. Each node adds its step path as it begins."""
LINGER = "linger"
"""While this file exists no command ends, so one that outlives its run is there to be found."""

_DEEPEST = 3
_COMMAND = (
    f'echo "$upcoming" >> {EXECUTIONS}; sleep 60 >/dev/null 2>&1 & '
    f"sleep 0.01; if [ -e {LINGER} ]; then sleep 60; fi; "
    'digest=$(echo "$upcoming $mark" | cksum | cut -d" " -f1); echo "$digest"; [ $((digest % 5)) != 0 ]'
)


class RandomGraph:
    """Built from parts with one way in and one way out. Each method gives a part's first and last node."""

    def __init__(self, seed):
        self.files = {}
        self.parts = Counter()
        self.working = set()
        """The nodes that write to the log of executions."""
        self._random = Random(seed)
        self._numbers = count(1)
        self._lines = []
        self._open_forks = 0
        self._file(MAIN, 0)

    def _file(self, name, depth):
        outer, self._lines = self._lines, []
        parts = [self._part(depth) for _ in range(self._random.randint(1, 2) if depth else 4)]
        if self._random.random() < 0.3:
            parts.insert(self._random.randint(0, len(parts)), self._goal_gate())
        self._chain(("start", "start"), *parts, ("done", "done"))
        heading = ["graph [max_steps=100000]", "start [shape=Mdiamond]", "done [shape=Msquare]"]
        self.files[name] = "digraph {\n" + "".join(f"    {line}\n" for line in heading + self._lines) + "}\n"
        self._lines = outer
        return name

    def _part(self, depth):
        weights = {self._custom: 8, self._command: 3, self._retry: 0.6}
        if depth < _DEEPEST:
            nesting = (self._loop, self._condition, self._fork, self._child_graph, self._supervisor)
            weights |= dict.fromkeys((*nesting, self._human_gate), 3 / (1 + depth))
            weights[self._fork] *= 3 if self._open_forks == 1 else 1
        (build,) = self._random.choices(list(weights), list(weights.values()))
        self.parts[build.__name__.strip("_").replace("_", " ")] += 1
        return build(depth + 1)

    def _custom(self, depth):
        name = self._work()
        return name, name

    def _retry(self, depth):
        name = self._work(setbacks=self._random.randint(1, 2), max_retries=1)
        return name, name

    def _command(self, depth):
        command = self._node(shape="parallelogram", tool_command=_COMMAND)
        herald = self._work(announces=command)
        self._edge(herald, command)
        return herald, command

    def _loop(self, depth):
        first, last = self._part(depth)
        tail, after = self._work(rounds=self._random.randint(2, 3)), self._work()
        self._edge(last, tail)
        self._edge(tail, first, condition="context.again=yes", loop_restart=self._random.random() < 0.5)
        self._edge(tail, after, condition="context.again=no")
        return first, after

    def _condition(self, depth):
        asked = self._random.choice(["outcome=success", "context.side=left", "preferred_label=left"])
        before, diamond, after = self._work(), self._node(shape="diamond"), self._work()
        self._edge(before, diamond)
        for condition in (asked, asked.replace("=", "!=")):
            self._between(diamond, after, depth, condition=condition)
        return before, after

    def _human_gate(self, depth):
        gate, after = self._node(shape="hexagon", label="Which way?"), self._work()
        for label in ("[L] Left", "[R] Right"):
            self._between(gate, after, depth, label=label)
        return gate, after

    def _fork(self, depth):
        # Which branch ends first is a race, unless they take turns.
        policy = self._random.choice(
            [
                {},
                {},
                {"max_parallel": 2},
                {"error_policy": "ignore"},
                {"error_policy": "fail_fast", "max_parallel": 1},
                {"join_policy": "first_success", "max_parallel": 1},
            ]
        )
        fork, join = self._node(shape="component", **policy), self._node(shape="tripleoctagon")
        self.parts["nested fork"] += bool(self._open_forks)
        self._open_forks += 1
        for _ in range(self._random.randint(2, 3)):
            self._between(fork, join, depth)
        self._open_forks -= 1
        return fork, join

    def _child_graph(self, depth):
        name = self._node(shape="folder", dot_file=self._file(f"child{next(self._numbers)}.dot", depth))
        return name, name

    def _supervisor(self, depth):
        attributes = {
            "stack.child_dotfile": self._file(f"child{next(self._numbers)}.dot", depth),
            "manager.max_cycles": 3,
            "manager.actions": "observe,steer",
            "manager.stop_condition": self._random.choice(["outcome=success", "context.side=left"]),
        }
        name = self._node(shape="house", **attributes)
        return name, name

    def _goal_gate(self):
        """Its first visit fails, so the walk comes back to it from the exit."""
        self.parts["goal gate"] += 1
        before = self._work()
        gate, after = self._work(goal_gate=True, retry_target=before), self._work()
        self._edge(before, gate)
        for condition in ("outcome=fail", "outcome!=fail"):
            self._edge(gate, after, condition=condition)
        return before, after

    def _between(self, source, target, depth, **attributes):
        first, last = self._part(depth)
        self._edge(source, first, **attributes)
        self._edge(last, target)

    def _chain(self, *parts):
        for (_, last), (first, _) in pairwise(parts):
            self._edge(last, first)

    def _work(self, **attributes):
        return self._node(type=self._random.choice(list(NODE_TYPES)), **attributes)

    def _node(self, **attributes):
        name = f"n{next(self._numbers)}"
        self._lines.append(name + _listed(attributes))
        if attributes.keys() & {"type", "tool_command"}:
            self.working.add(name)
        return name

    def _edge(self, source, target, **attributes):
        self._lines.append(f"{source} -> {target}{_listed(attributes)}")


def _listed(attributes):
    pairs = ", ".join(f"{name}={json.dumps(value)}" for name, value in attributes.items())
    return f" [{pairs}]" if pairs else ""


def answer_to(question):
    return Random(question.id).choice(question.choices).key


def note(file, line):
    with Path(file).open("a") as log:
        log.write(f"{line}\n")


def _perform(visit):
    """The outcome, and how long to take over it."""
    note(EXECUTIONS, visit.path)
    attributes, number = visit.node.attributes, int(visit.path.rpartition("#")[2])
    seen = [visit.path, visit.context, visit.previous.status, visit.setback]
    mark = sha256(json.dumps(seen, sort_keys=True).encode()).hexdigest()[:12]
    random = Random(mark)
    updates = {"mark": mark, "side": random.choice(["left", "right"])}
    updates[f"kept.{random.randrange(4)}"] = random.choice([None, 2**70, 0.1, 1.0, "é\n\u2028", [{"a": []}]])
    if command := attributes.get("announces"):
        # A command is not told its step path.
        updates["upcoming"] = visit.path.removesuffix(f"{visit.node.id}#{number}") + f"{command}#{number}"
    if rounds := attributes.get("rounds"):
        updates["again"] = "yes" if number % int(rounds) else "no"

    attempt = int(visit.setback or 0) + 1
    if attempt <= int(attributes.get("setbacks", 0)):
        return Outcome(status="retry", notes=str(attempt), context_updates=updates), 0
    if "goal_gate" in attributes:
        status = "fail" if number == 1 else "success"
    else:
        (status,) = random.choices(["success", "partial_success", "fail", "skipped"], [16, 1, 2, 1])
    label = random.choice(["", "left", "right"])
    outcome = Outcome(status=status, preferred_label=label, context_updates=updates)
    return outcome, random.choice([0, 0, 0.001, 0.004])


def _in_a_thread(visit):
    outcome, seconds = _perform(visit)
    time.sleep(seconds)
    return outcome


async def _on_the_loop(visit):
    outcome, seconds = _perform(visit)
    await asyncio.sleep(seconds)
    return outcome


NODE_TYPES = {"work.sync": _in_a_thread, "work.async": _on_the_loop}
