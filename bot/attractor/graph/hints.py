"""The nearest known name, for a diagnostic's fix."""

from collections.abc import Collection

from attractor.graph.model import Graph
from attractor.record.faults import did_you_mean


class Hints:
    """Each hint searches every known name, so a large graph full of mistakes gets only its first hints."""

    def __init__(self, graph: Graph) -> None:
        self._declared = [name for name, node in graph.nodes.items() if node.declared]
        self._comparisons_left = 30_000

    def among(self, name: str, known: Collection[str]) -> str:
        self._comparisons_left -= len(known)
        return did_you_mean(name, known).strip() if self._comparisons_left >= 0 else ""

    def node(self, name: str) -> str:
        return self.among(name, self._declared)
