"""What a graph that a model has composed may hold. Whatever is not listed here is refused."""

from collections.abc import Collection, Iterator

from attractor.graph import values
from attractor.graph.model import RETRY_TARGETS, Diagnostic, Graph, Subject

MOST_NODES = 30

_ANY_NODE = ("shape", "type", "label", "max_visits", "max_retries", "timeout", "goal_gate", *RETRY_TARGETS)
_MODEL = ("prompt", "brief", "tools", "fidelity", "thread_id", "max_agent_turns", "ask_verdict")
_NODES = {
    "start": (),
    "exit": (),
    "conditional": (),
    "parallel": ("join_policy", "error_policy"),
    "parallel.fan_in": (),
    "codergen": _MODEL,
    "tool": ("tool_command",),
    "check.done": (),
}
_GRAPH = ("label", "rankdir", "goal", "proves", "default_fidelity", "default_max_visits", *RETRY_TARGETS)
_CEILINGS = {"max_visits": 10, "max_retries": 3, "max_agent_turns": 100}


def excesses(graph: Graph, tools: Collection[str]) -> Iterator[Diagnostic]:
    """`tools` are the most that its parent allows. The graph must have passed lint."""
    if len(graph.nodes) > MOST_NODES:
        yield _refused(graph, f"the graph has more than {MOST_NODES} nodes.", "Make it smaller.")
    yield from _unlisted(graph, _GRAPH)
    for node in graph.nodes.values():
        if node.type not in _NODES or (node.type == "tool" and "bash" not in tools):
            yield _refused(node, f'a composed graph may have no "{node.type}" node, as {node.title} is.')
            continue
        yield from _unlisted(node, (*_ANY_NODE, *_NODES[node.type]))
        if node.classes:
            yield _refused(node, f"{node.title} has a class, by which the settings may choose a model.")
        named = set(values.names(node.attributes.get("tools", "").lower()))
        if beyond := sorted(named - {*tools, "report_outcome"}):
            fix = f"Choose among {', '.join(sorted(tools))}."
            yield _refused(node, f"{node.title} names {', '.join(beyond)}, which its parent lacks.", fix)
        for name, most in _CEILINGS.items():
            if node.attributes.read(name, values.count, 0) > most:
                yield _refused(node, f"{node.title} has {name} above {most}.", "Lower it.")


def _unlisted(subject: Subject, allowed: Collection[str]) -> Iterator[Diagnostic]:
    for name in sorted(subject.attributes.keys() - set(allowed)):
        yield _refused(subject, f"{subject.title} sets {name}, which a composed graph may not.")


def _refused(subject: Subject, message: str, fix: str = "Remove it.") -> Diagnostic:
    return Diagnostic.error("within_authority", subject, message, fix)
