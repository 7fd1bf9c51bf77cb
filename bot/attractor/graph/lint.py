"""Finds what would stop a graph from running as its author meant."""

from collections.abc import Collection, Iterator, Mapping
from typing import Protocol

from attractor.graph import values
from attractor.graph.model import RETRY_TARGETS, SHAPES, TERMINAL_IDS, Diagnostic, Graph, Node, Place
from attractor.graph.values import Attributes, Reader
from attractor.record.faults import did_you_mean


class Declared(Protocol):
    """What lint reads of a node type."""

    @property
    def attributes(self) -> Mapping[str, Reader]: ...


_DRAWING = dict.fromkeys(
    values.names("""
        arrowhead arrowsize arrowtail bgcolor color comment compound concentrate constraint dir dpi
        fillcolor fixedsize fontcolor fontname fontsize group headlabel headport height href label labeljust
        labelloc layout lhead ltail margin minlen newrank nodesep ordering overlap pad penwidth peripheries
        rank rankdir ranksep ratio size splines style taillabel tailport tooltip url width xlabel
    """),
    str,
)
_INSTRUCTIONS = ("prompt", "label", "brief")
_TARGETS = dict.fromkeys(RETRY_TARGETS, str)
GRAPH_ATTRIBUTES: dict[str, Reader] = {
    **_DRAWING,
    **_TARGETS,
    "goal": str,
    "default_max_retries": values.count,
    "max_steps": values.count,
}
NODE_ATTRIBUTES: dict[str, Reader] = {
    **_DRAWING,
    **_TARGETS,
    "shape": str,
    "type": str,
    "class": str,
    "goal_gate": values.flag,
    "allow_partial": values.flag,
    "max_retries": values.count,
    "max_visits": values.count,
    "timeout": values.duration,
}
EDGE_ATTRIBUTES: dict[str, Reader] = {
    **_DRAWING,
    "condition": str,
    "weight": values.integer,
    "loop_restart": values.flag,
}


class _Hints:
    """Each hint searches every known name, so a large graph full of mistakes gets only its first hints."""

    def __init__(self, graph: Graph) -> None:
        self._declared = [name for name, node in graph.nodes.items() if node.declared]
        self._comparisons_left = 30_000

    def among(self, name: str, known: Collection[str]) -> str:
        self._comparisons_left -= len(known)
        return did_you_mean(name, known) if self._comparisons_left >= 0 else ""

    def node(self, name: str) -> str:
        return self.among(name, self._declared)


def lint(graph: Graph, node_types: Mapping[str, Declared]) -> list[Diagnostic]:
    hints = _Hints(graph)
    found = [
        *_terminals(graph),
        *_attributes(graph, graph.attributes, GRAPH_ATTRIBUTES, "the graph", graph.place, hints),
        *(
            diagnostic
            for node in graph.nodes.values()
            for diagnostic in _node(graph, node, node_types, hints)
        ),
        *_edges(graph, hints),
        *_omissions(graph),
        *_reachability(graph),
    ]
    return sorted(found, key=lambda diagnostic: diagnostic.place)


def _error(rule: str, place: Place, message: str) -> Diagnostic:
    return Diagnostic(rule, "error", message, place)


def _warning(rule: str, place: Place, message: str) -> Diagnostic:
    return Diagnostic(rule, "warning", message, place)


def _terminals(graph: Graph) -> Iterator[Diagnostic]:
    for rule, kind, shape in (("start_node", "start", "Mdiamond"), ("terminal_node", "exit", "Msquare")):
        nodes = graph.of_type(kind)
        if not nodes:
            yield _error(rule, graph.place, f"there is no {kind} node. Add one with shape={shape}.")
        for node in nodes[1:]:
            message = f'"{node.id}" is a second {kind} node, beside "{nodes[0].id}". Keep one.'
            yield _error(rule, node.place, message)


def _node(
    graph: Graph, node: Node, node_types: Mapping[str, Declared], hints: _Hints
) -> Iterator[Diagnostic]:
    if not node.declared and node.id.lower() not in TERMINAL_IDS:
        hint = hints.node(node.id)
        message = f'edge names "{node.id}", which is not declared.{hint or " Declare it, with a prompt."}'
        yield _error("edge_target_exists", node.place, message)
    elif not node.type:
        shape = node.attributes["shape"]
        hint = hints.among(shape, SHAPES) or " Use shape=box for a model's step, or give it a type."
        yield _error("shape_known", node.place, f'"{node.id}" has the unknown shape "{shape}".{hint}')
    elif node.type not in node_types:
        hint = hints.among(node.type, node_types) or f" The types are {', '.join(sorted(node_types))}."
        yield _error("type_known", node.place, f'"{node.id}" has the unknown type "{node.type}".{hint}')
    else:
        known = {**NODE_ATTRIBUTES, **node_types[node.type].attributes}
        yield from _attributes(graph, node.attributes, known, f'"{node.id}"', node.place, hints)
    for file in node.absent_files:
        yield _warning("file_exists", node.place, f'"{node.id}" needs the file {file}, which is absent.')
    if node.type == "parallel" and graph.join_of(node.id) is None:
        message = f'the branches of "{node.id}" never meet. Lead them all to one shape=tripleoctagon node.'
        yield _error("branches_join", node.place, message)


def _attributes(
    graph: Graph, attributes: Attributes, known: Mapping[str, Reader], owner: str, place: Place, hints: _Hints
) -> Iterator[Diagnostic]:
    for key, value in attributes.items():
        if key not in known:
            message = f'{owner} has the unknown attribute "{key}".{hints.among(key, known)}'
            yield _warning("attribute_known", place, message)
        elif key in RETRY_TARGETS and value and value not in graph.nodes:
            message = f'{owner} has {key}="{value}", which is no node.{hints.node(value)}'
            yield _warning("retry_target_exists", place, message)
        else:
            try:
                attributes.read(key, known[key], None)
            except ValueError as wanted:
                yield _error("attribute_value", place, f'{owner} has {key}="{value}". Write {wanted}.')


def _edges(graph: Graph, hints: _Hints) -> Iterator[Diagnostic]:
    for edge in graph.edges:
        owner = f'the edge "{edge.source}" -> "{edge.target}"'
        if graph.nodes[edge.target].type == "start":
            yield _error(
                "start_no_incoming", edge.place, f"{owner} leads into the start. Aim at a later node."
            )
        if graph.nodes[edge.source].type == "exit":
            yield _error("exit_no_outgoing", edge.place, f"{owner} leaves the exit. Remove it.")
        try:
            _ = edge.condition
        except ValueError as cause:
            yield _error("condition_syntax", edge.place, f"in the condition of {owner}, {cause}")
        yield from _attributes(graph, edge.attributes, EDGE_ATTRIBUTES, owner, edge.place, hints)


def _omissions(graph: Graph) -> Iterator[Diagnostic]:
    for node in graph.nodes.values():
        attributes = node.attributes
        if node.type == "codergen" and node.declared and not any(map(attributes.get, _INSTRUCTIONS)):
            message = f'"{node.id}" tells the model nothing. Give it a prompt.'
            yield _warning("prompt_on_llm_nodes", node.place, message)
        if attributes.get("goal_gate", "").strip().lower() == "true" and not (
            graph.retry_targets(attributes)
            or graph.retry_targets(graph.attributes)
            or any(edge.on_failure for edge in graph.outgoing[node.id])
        ):
            message = (
                f'the goal gate "{node.id}" has nowhere to go when it is not met. Give it a retry_target.'
            )
            yield _warning("goal_gate_has_retry", node.place, message)


def _reachability(graph: Graph) -> Iterator[Diagnostic]:
    if starts := [node.id for node in graph.of_type("start")]:
        reached = graph.distances(*starts, *graph.retry_targets(graph.attributes))
        for node in graph.nodes.values():
            if node.id not in reached:
                message = f'"{node.id}" can never be reached. Add an edge to it, or remove it.'
                yield _warning("reachability", node.place, message)
