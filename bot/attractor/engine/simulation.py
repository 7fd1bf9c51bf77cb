"""Routing for a run in which nothing really happens, and which must still reach its exit."""

from collections import deque

from attractor.engine.routing import Hop, ways_on
from attractor.graph.model import Graph, Node


class Explorer:
    """Takes each way at most once, and after that the shortest way out."""

    def __init__(self, graph: Graph, until: str) -> None:
        self._graph = graph
        self._tried: set[tuple[str, str]] = set()
        self._to_exit = _distances_to(graph, graph.of_type("exit")[0].id)
        self._to_join = _distances_to(graph, until) if until else {}

    def hop(self, node: Node, usual: Hop | None) -> Hop | None:
        if node.type == "parallel":
            return usual
        distances = self._to_join if node.id in self._to_join else self._to_exit
        hops = [Hop(edge.target, edge) for edge in ways_on(self._graph, node)]
        hops += [Hop(target) for target in self._graph.retry_targets(node.attributes)]
        # An edge for a failure comes last, since every node has succeeded.
        hops.sort(key=lambda hop: hop.edge is None or hop.edge.on_failure)
        useful = [hop for hop in [*filter(None, [usual]), *hops] if hop.target in distances]
        untried = [hop for hop in useful if (node.id, hop.target) not in self._tried]
        chosen = untried[0] if untried else min(useful, key=lambda hop: distances[hop.target], default=usual)
        if chosen:
            self._tried.add((node.id, chosen.target))
        return chosen


def _distances_to(graph: Graph, goal: str) -> dict[str, int]:
    sources: dict[str, list[str]] = {name: [] for name in graph.nodes}
    for name, node in graph.nodes.items():
        for target in (
            *(edge.target for edge in ways_on(graph, node)),
            *graph.retry_targets(node.attributes),
        ):
            sources[target].append(name)
    found, waiting = {goal: 0}, deque([goal])
    while waiting:
        name = waiting.popleft()
        for source in sources[name]:
            if source not in found:
                found[source] = found[name] + 1
                waiting.append(source)
    return found
