"""Node types as lint sees them, and a short way to lint a graph's body."""

from types import SimpleNamespace

from attractor.graph import values
from attractor.graph.build import build_graph
from attractor.graph.lint import lint


def declared(names="", evidence=False, **readers):
    return SimpleNamespace(attributes=dict.fromkeys(names.split(), str) | readers, evidence=evidence)


MODEL = declared(
    "prompt brief tools worker llm_model llm_provider reasoning_effort ask_verdict wrap_up_at tool_hooks.*",
    max_agent_turns=values.count,
)
TYPES = {
    "start": declared(),
    "exit": declared(),
    "conditional": declared(),
    "codergen": MODEL,
    "parallel.fan_in": MODEL,
    "parallel": declared(
        "error_policy max_parallel survive_outage isolation",
        join_policy=values.one_of("wait_all", "first_success"),
    ),
    "tool": declared("tool_command tool_env parse_json", evidence=True),
    "wait.human": declared(
        "prompt description mode human.default_choice attachments_inline attachments_ref", evidence=True
    ),
    "pipeline": declared("dot_file context.*"),
    "stack.manager_loop": declared("manager.* stack.* context.* prompt"),
}


def linted(body, *rules):
    return lint(build_graph(f"digraph {{\n{body}\n}}", "p.dot"), TYPES, rules)
