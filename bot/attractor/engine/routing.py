"""Chooses where a walk goes after a step. Pure."""

import re
from dataclasses import dataclass

from attractor.engine.context import lookup
from attractor.engine.nodes import Context
from attractor.graph import values
from attractor.graph.conditions import Clause
from attractor.graph.model import Edge, Graph, Node
from attractor.record.outcome import Outcome, Status

_STATUS_WORDS = frozenset(Status)
_ACCELERATOR = re.compile(r"^(?:\[\w\]|\w\)|\w -)\s+")


@dataclass(frozen=True)
class Hop:
    target: str
    edge: Edge | None = None
    """None for a jump to a retry target."""
    past_failure: bool = False
    """The step failed, and nothing in the graph deals with that."""


def next_hop(graph: Graph, node: Node, outcome: Outcome, context: Context) -> Hop | None:
    edges = graph.outgoing[node.id]
    if matching := [edge for edge in edges if edge.condition and holds(edge.condition, outcome, context)]:
        return _along(_best(matching))
    plain = [edge for edge in edges if not edge.condition]
    if outcome.status is Status.FAIL:
        if to_diamonds := [edge for edge in plain if graph.nodes[edge.target].type == "conditional"]:
            return _along(_best(to_diamonds))
        if targets := graph.retry_targets(node.attributes):
            return Hop(targets[0])
    if not plain:
        return None
    edge = _preferred(plain, outcome) or _best(plain)
    return Hop(edge.target, edge, past_failure=outcome.status is Status.FAIL)


def asks_for_retry(graph: Graph, node: Node, outcome: Outcome, context: Context) -> bool:
    """Whether an edge takes over when the node's own retries have run out."""
    return any(
        holds(edge.condition, outcome, context)
        for edge in graph.outgoing[node.id]
        for clause in edge.condition
        if (clause.key, clause.operator, clause.value.lower()) == ("outcome", "=", Status.RETRY)
    )


def dead_end(graph: Graph, node: Node, outcome: Outcome, context: Context) -> str:
    """Why no edge could be taken, with the values that were tried."""
    edges = graph.outgoing[node.id]
    if not edges:
        return f'"{node.id}" has no edge to take, and is not the exit.'
    tried = "; ".join(f'"{edge.target}" needs {" && ".join(map(str, edge.condition))}' for edge in edges)
    found = {
        clause.key: _actual(clause, outcome, context)[:200] for edge in edges for clause in edge.condition
    }
    seen = ", ".join(f'{key} was "{value}"' for key, value in found.items())
    return f'No edge out of "{node.id}" could be taken: {tried}; but {seen}.'


def holds(condition: tuple[Clause, ...], outcome: Outcome, context: Context) -> bool:
    return all(_equal(clause, outcome, context) == (clause.operator == "=") for clause in condition)


def normal_label(label: str) -> str:
    return _ACCELERATOR.sub("", label.strip().lower())


def _equal(clause: Clause, outcome: Outcome, context: Context) -> bool:
    actual = _actual(clause, outcome, context)
    if clause.key in ("outcome", "preferred_label"):
        return normal_label(actual) == normal_label(clause.value)
    return actual == clause.value


def _actual(clause: Clause, outcome: Outcome, context: Context) -> str:
    if clause.key == "outcome" and clause.value.lower() in _STATUS_WORDS:
        return outcome.status.value
    if clause.key in ("outcome", "preferred_label"):
        return outcome.preferred_label
    return lookup(context, clause.key) or ""


def _preferred(edges: list[Edge], outcome: Outcome) -> Edge | None:
    if label := normal_label(outcome.preferred_label):
        for edge in edges:
            if normal_label(edge.attributes.get("label", "")) == label:
                return edge
    return next((edge for name in outcome.suggested_next_ids for edge in edges if edge.target == name), None)


def _best(edges: list[Edge]) -> Edge:
    return min(edges, key=lambda edge: (-edge.attributes.read("weight", values.integer, 0), edge.target))


def _along(edge: Edge) -> Hop:
    return Hop(edge.target, edge)
