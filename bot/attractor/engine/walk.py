"""The one walker, for a whole graph and for each branch.

A walk always begins at the beginning. A step that the journal holds is not run again: its outcome is
reused, and since routing is pure, the walk arrives where it left off.
"""

import asyncio
from collections import Counter
from time import monotonic
from typing import TypeVar

from pydantic import JsonValue

from attractor.engine.attempts import settle
from attractor.engine.context import updates_of
from attractor.engine.nodes import Context, Run, Visit
from attractor.engine.parallel import RESULTS
from attractor.engine.routing import Hop, dead_end, next_hop
from attractor.graph import values
from attractor.graph.model import Graph, Node
from attractor.record.events import StepStarted
from attractor.record.faults import Fault
from attractor.record.journal import Interrupted, Step
from attractor.record.outcome import SUCCESS, Outcome, Status, Trail
from attractor.record.paths import step_path

STEPS_PER_NODE = 50
HIGHEST_STEP_LIMIT = 1_000_000
MAX_DEPTH = 16

Visited = TypeVar("Visited", Step, Interrupted)


class Walk:
    def __init__(self, run: Run, graph: Graph, context: Context, prefix: str = "", depth: int = 0) -> None:
        self._run = run
        self._graph = graph
        self._prefix = prefix
        self._depth = depth
        self._context = dict(context)
        self._updates: dict[str, JsonValue] = {}
        self._visits: Counter[str] = Counter()
        self._previous = SUCCESS
        self._last_work = ("", SUCCESS)
        self._latest: dict[str, Status] = {}
        self._walked_past: dict[str, None] = {}
        self._iteration = 0
        limit = graph.attributes.read("max_steps", values.count, STEPS_PER_NODE * len(graph.nodes))
        self._limit = min(limit or HIGHEST_STEP_LIMIT, HIGHEST_STEP_LIMIT)

    async def go(self, name: str, until: str | None = None) -> Outcome:
        """Walks from a node to the exit or, for a branch, to the node `until`."""
        while name != until:
            node = self._graph.nodes[name]
            if node.type == "exit" and (until or not self._unmet_gate()):
                break
            hop = self._back_from_exit() if node.type == "exit" else await self._advance(node)
            if isinstance(hop, str):
                return self._failed(hop)
            name = hop.target
        return self._conclusion()

    async def _advance(self, node: Node) -> Hop | str:
        """Takes one step. Gives where to go next, or why the walk can't go on."""
        self._visits[node.id] += 1
        path = step_path(self._prefix, node.id, self._visits[node.id])
        visits = self._run.journal.visits
        if isinstance(recorded := visits.get(path), Step):
            outcome = recorded.outcome
        elif len(visits) - (path in visits) >= self._limit:
            # The journal does the counting, so that loops in branches and around them share one limit.
            return f"The run passed its limit of {self._limit} steps. Bound the loop, or raise max_steps."
        else:
            outcome = await self._step(node, path)
        self._absorb(node, outcome)
        hop = next_hop(self._graph, node, outcome, self._context)
        if hop is None:
            if outcome.status is Status.FAIL:
                return _failure_of(self._last_work[0], outcome)
            return dead_end(self._graph, node, outcome, self._context)
        if hop.past_failure:
            self._walked_past[self._last_work[0]] = None
        if hop.edge and hop.edge.attributes.read("loop_restart", values.flag, False):
            self._iteration += 1
            self._context.update(iteration=self._iteration, preferred_label="")
        return hop

    async def _step(self, node: Node, path: str) -> Outcome:
        run, journal = self._run, self._run.journal
        # Steps that never wait would otherwise keep a signal or the time cap from being noticed.
        await asyncio.sleep(0)
        routing, began = run.node_types[node.type].routing, monotonic()
        run.emit(StepStarted(path, routing))
        try:
            outcome = await self._outcome(node, path)
        except (Fault, asyncio.CancelledError) as cause:
            if not routing:
                reason = str(cause) if isinstance(cause, Fault) else "It was stopped before it finished."
                self._record(Interrupted(path=path, reason=reason, seconds=_since(began), at=journal.seconds))
            raise
        step = Step(path=path, outcome=outcome, seconds=_since(began), at=journal.seconds)
        return self._record(step.model_copy(update={"routing": True}) if routing else step).outcome

    async def _outcome(self, node: Node, path: str) -> Outcome:
        most = node.attributes.read("max_visits", values.count, 0)
        if 0 < most < self._visits[node.id]:
            return Outcome.failure(f"It was reached more often than its max_visits of {most}.")
        self._context["current_node"] = node.id
        return await settle(
            Visit(self._run, self._graph, node, path, self._context, self._previous, self._branch)
        )

    async def _branch(self, prefix: str, first: str, until: str) -> Outcome:
        if self._depth == MAX_DEPTH:
            return Outcome.failure(
                f"Forks are nested more than {MAX_DEPTH} deep. Does a branch lead to its own fork?"
            )
        context = {**self._context, "preferred_label": ""}
        walk = Walk(self._run, self._graph, context, prefix, self._depth + 1)
        walk._iteration = self._iteration
        return await walk.go(first, until)

    def _record(self, entry: Visited) -> Visited:
        entry = self._run.journal.append(entry)
        self._run.emit(entry)
        return entry

    def _absorb(self, node: Node, outcome: Outcome) -> None:
        # These do no work, unless they fail on their own account, as past max_visits.
        passed_on = node.type in ("start", "conditional") and outcome.status in (
            self._previous.status,
            Status.SUCCESS,
        )
        self._previous = outcome
        if node.type == "parallel":
            self._context[RESULTS] = []  # a fork that was cut short must not leave an earlier fork's results
        self._updates.update(outcome.context_updates)
        self._context.update(updates_of(outcome), current_node=node.id)
        if outcome.status is Status.SKIPPED:
            return
        trail = outcome.trail or Trail(latest={})
        for name, status in {**trail.latest, node.id: outcome.status}.items():
            self._latest[name] = status
            if status.passed:
                self._walked_past.pop(name, None)
        self._walked_past.update(dict.fromkeys(trail.walked_past))
        if not passed_on:
            self._last_work = (node.id, outcome)

    def _unmet_gate(self) -> Node | None:
        for name, status in self._latest.items():
            node = self._graph.nodes.get(name)
            if node and not status.passed and node.attributes.read("goal_gate", values.flag, False):
                return node
        return None

    def _back_from_exit(self) -> Hop | str:
        gate = self._unmet_gate()
        assert gate is not None
        graph = self._graph
        for target in graph.retry_targets(gate.attributes) + graph.retry_targets(graph.attributes):
            if graph.nodes[target].type != "exit":
                return Hop(target)
        return f'The goal gate "{gate.id}" was not met, and has no retry_target.'

    def _conclusion(self) -> Outcome:
        name, last = self._last_work
        if last.status in (Status.FAIL, Status.RETRY):
            return self._failed(_failure_of(name, last))
        if self._walked_past:
            failed = ", ".join(f'"{name}"' for name in self._walked_past)
            return self._ending(Status.PARTIAL_SUCCESS, f"The run went on after {failed} failed.")
        return self._ending(last.status, last.notes)

    def _failed(self, reason: str) -> Outcome:
        return self._ending(Status.FAIL, reason)

    def _ending(self, status: Status, notes: str) -> Outcome:
        return Outcome(
            status=status,
            notes=notes,
            preferred_label=self._last_work[1].preferred_label,
            context_updates=self._updates,
            trail=Trail(latest=self._latest, walked_past=tuple(self._walked_past)),
        )


def _failure_of(name: str, outcome: Outcome) -> str:
    return f'"{name}" failed. {outcome.notes}'.strip()


def _since(began: float) -> float:
    return round(monotonic() - began, 3)
