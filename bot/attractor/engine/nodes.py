"""What a node type is, and what its handler sees."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue

from attractor.graph.model import Graph, Node
from attractor.graph.values import Reader
from attractor.record.budget import Budget
from attractor.record.events import Listener
from attractor.record.journal import Journal
from attractor.record.outcome import Outcome

Context = Mapping[str, JsonValue]


@dataclass(frozen=True)
class NodeType:
    name: str
    handle: Callable[["Visit"], Awaitable[Outcome]]
    attributes: Mapping[str, Reader] = field(default_factory=dict)
    """Those beyond what every node takes, each with the reader of its value."""
    evidence: bool = False
    """Its outcome is decided by code, and not by a model."""
    routing: bool = False
    """It only steers the walk, so its outcome is never the result of the run."""


@dataclass(frozen=True)
class Run:
    """What all the steps of one run share."""

    journal: Journal
    budget: Budget
    emit: Listener
    node_types: Mapping[str, NodeType]


@dataclass(frozen=True)
class Visit:
    run: Run
    graph: Graph
    node: Node
    path: str
    context: Context
    previous: Outcome
    """The outcome of the node before this one."""
    branch: Callable[[str, str, str], Awaitable[Outcome]]
    """Walks this graph with a copy of the context: under a path, from one node, until another."""
