"""Lints `tools` where it bounds the nodes inside: on a graph, and on the node of a child graph. Pure."""

from collections.abc import Iterator, Mapping

from attractor.graph.lint import Declared
from attractor.graph.model import Diagnostic, Graph, Subject

_WITH_A_CHILD = ("pipeline", "stack.manager_loop")


def bound_rules(node_types: Mapping[str, Declared], graph: Graph) -> Iterator[Diagnostic]:
    """A bound may name what a box node may."""
    read = node_types["codergen"].attributes.get("tools", str) if "codergen" in node_types else str
    owners: list[Subject] = [graph, *(node for node in graph.nodes.values() if node.type in _WITH_A_CHILD)]
    for owner in owners:
        try:
            owner.attributes.read("tools", read, None)
        except ValueError as wanted:
            has = f'{owner.title} has tools="{owner.attributes["tools"]}".'
            yield Diagnostic.error("attribute_value", owner, has, f"Write {wanted}.")
