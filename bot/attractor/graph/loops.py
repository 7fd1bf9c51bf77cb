"""Finds a graph's loops."""

from collections.abc import Iterator

from attractor.graph.model import Graph, Node


def loops(graph: Graph) -> Iterator[list[Node]]:
    """Each largest group of nodes whose edges lead from all of them to all, in the order of the file."""
    sources: dict[str, list[str]] = {name: [] for name in graph.nodes}
    for edge in graph.edges:
        sources[edge.target].append(edge.source)
    grouped: set[str] = set()
    for first in reversed(_in_order_of_finishing(graph)):
        group, waiting = [], [first]
        while waiting:
            if (name := waiting.pop()) not in grouped:
                grouped.add(name)
                group.append(graph.nodes[name])
                waiting += sources[name]
        if len(group) > 1 or (group and first in sources[first]):
            yield sorted(group, key=lambda node: node.place)


def _in_order_of_finishing(graph: Graph) -> list[str]:
    """Of a depth-first search. It keeps its own stack, as a chain can be longer than Python's."""
    finished: list[str] = []
    seen: set[str] = set()
    waiting = [(name, False) for name in graph.nodes]
    while waiting:
        name, explored = waiting.pop()
        if explored:
            finished.append(name)
        elif name not in seen:
            seen.add(name)
            waiting.append((name, True))
            waiting += ((edge.target, False) for edge in graph.outgoing[name])
    return finished
