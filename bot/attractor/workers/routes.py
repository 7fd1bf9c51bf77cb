"""What a node's verdict can steer, so that its model can be told. Pure."""

from attractor.engine.memory import is_set_by_code
from attractor.graph.model import Edge, Graph, Node
from attractor.record.status_file import status_named

_ALSO_OURS = ("outcome", "iteration", "failure_class")


def routes(graph: Graph, node: Node) -> tuple[list[str], list[str]]:
    """The labels that choose among the ways on, and the clauses on context values that do."""
    labels: dict[str, None] = {}
    clauses: dict[str, None] = {}
    seen, waiting = {node.id}, [node.id]
    while waiting:
        edges = graph.outgoing[name := waiting.pop()]
        plain = [edge for edge in edges if not edge.condition]
        # A diamond passes the verdict on. Past a command, only the label is still there to be read.
        direct = name == node.id or graph.nodes[name].type == "conditional"
        if direct and len(plain) > 1:
            labels.update(dict.fromkeys(filter(None, map(_label, plain))))
        for clause in (clause for edge in edges for clause in edge.condition):
            key = clause.key.removeprefix("context.")
            if key == "preferred_label" or (direct and key == "outcome" and not status_named(clause.value)):
                labels[clause.value] = None
            elif direct and key not in _ALSO_OURS and not is_set_by_code(key):
                clauses[f"{key} (compared with {clause.value or 'nothing'})"] = None
        onward = {
            edge.target
            for edge in edges
            if direct and graph.nodes[edge.target].type in ("conditional", "tool")
        }
        waiting += sorted(onward - seen)
        seen |= onward
    return list(filter(None, labels)), list(clauses)


def _label(edge: Edge) -> str:
    return edge.attributes.get("label", "").strip()
