"""Which worker a node has, what a program can't do for it, and the bounds on its tools. Pure."""

from collections.abc import Iterator, Mapping

from attractor.graph import values
from attractor.graph.lint import Declared
from attractor.graph.model import Diagnostic, Graph, Node, Subject

PROGRAMS = ("claude-cli", "codex-cli", "command")
WORKER = values.one_of("coding-agent", "llm-direct", *PROGRAMS)

EDITING_TOOLS = ("write_file", "edit_file", "apply_patch")
_TOOLS = ("read_file", "glob", "grep", "bash", *EDITING_TOOLS)
"""Those of our agent that a program has a counterpart of."""
_WITH_A_CHILD = ("pipeline", "stack.manager_loop")
_OUR_AGENT = 'give the node worker="coding-agent"'


def asks_a_model(node: Node) -> bool:
    return node.type == "codergen" or (node.type == "parallel.fan_in" and bool(node.attributes.get("prompt")))


def setting(graph: Graph, node: Node, name: str) -> str:
    """The node's own, or else the graph's."""
    return (node.attributes.get(name) or graph.attributes.get(name, "")).strip()


def worker_of(graph: Graph, node: Node, chosen: str | None = None) -> str:
    return (setting(graph, node, "worker") or chosen or "coding-agent").lower()


def tools_of(node: Node) -> list[str]:
    named = values.names(node.attributes.get("tools", "").lower()) if node.attributes.get("tools") else _TOOLS
    return [name for name in dict.fromkeys(named) if name != "report_outcome"]


def objections(graph: Graph, node: Node, worker: str) -> Iterator[tuple[str, str]]:
    """Each is a cause and a remedy."""
    if ours := [name for name in tools_of(node) if name not in _TOOLS]:
        yield (
            f"{node.title} names {', '.join(ours)}, which the worker {worker} can't be offered.",
            f"Name other tools, or {_OUR_AGENT}.",
        )
    if any(
        node.attributes.get(key, graph.attributes.get(key)) for key in ("tool_hooks.pre", "tool_hooks.post")
    ):
        yield (
            f"{node.title} has tool hooks, which the worker {worker} would not run.",
            f"Remove them, or {_OUR_AGENT}.",
        )
    if worker == "command" and not setting(graph, node, "worker_command"):
        yield (
            f"{node.title} has the worker command, and no command to run.",
            "Give the node or the graph a worker_command.",
        )


def program_rules(graph: Graph) -> Iterator[Diagnostic]:
    try:
        graph.attributes.read("worker", WORKER, "")
    except ValueError as wanted:
        has = f'{graph.title} has worker="{graph.attributes["worker"]}".'
        yield Diagnostic.error("attribute_value", graph, has, f"Write {wanted}.")
    for node in filter(asks_a_model, graph.nodes.values()):
        if (worker := worker_of(graph, node)) in PROGRAMS:
            for cause, remedy in objections(graph, node, worker):
                yield Diagnostic.error("worker_fits", node, cause, remedy)


def bound_rules(node_types: Mapping[str, Declared], graph: Graph) -> Iterator[Diagnostic]:
    """`tools` on a graph, or on the node of a child graph, may name what a box node's may."""
    read = node_types["codergen"].attributes.get("tools", str) if "codergen" in node_types else str
    owners: list[Subject] = [graph, *(node for node in graph.nodes.values() if node.type in _WITH_A_CHILD)]
    for owner in owners:
        try:
            owner.attributes.read("tools", read, None)
        except ValueError as wanted:
            has = f'{owner.title} has tools="{owner.attributes["tools"]}".'
            yield Diagnostic.error("attribute_value", owner, has, f"Write {wanted}.")
