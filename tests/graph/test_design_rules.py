import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.graph.build import build_graph
from attractor.graph.loops import loops
from tests.graph.declared import linted

PASSES, FAILS = '[condition="outcome=success"]', '[condition="outcome=fail"]'
WORK = "work [prompt=Work] start -> work"
CHECK = f"{WORK} test [script=make] work -> test test -> exit {PASSES}"
GATE = f"{WORK} gate [shape=hexagon] work -> gate gate -> exit [label=Approve]"


def rules(body):
    return [found.rule for found in linted(body) if found.severity == "warning"]


@pytest.mark.parametrize(
    ("body", "found"),
    [
        (f"{WORK} work -> work work -> exit", ["loop_has_exit"]),
        (f"{WORK} work -> work {FAILS} start -> exit", ["loop_has_exit"]),
        (f"{WORK} work -> work {FAILS} work -> exit", ["loop_has_evidence"]),
        (f"{WORK} work -> work {FAILS} work -> exit work [max_visits=3]", []),
        (f"{CHECK} test -> work {FAILS}", []),
        (f"{GATE} gate -> work", []),
        (f"{GATE} gate -> exit [label=Reject]", ["answers_differ"]),
        (f"{CHECK} test -> exit {FAILS}", []),
        (f"{CHECK} fix [prompt=Fix] test -> fix {FAILS} fix -> exit", ["failure_is_kept"]),
        (f"{CHECK} fix [prompt=Fix] test -> fix {FAILS} fix -> exit test [goal_gate=true]", []),
    ],
)
def test_a_loop_or_an_ending_that_proves_nothing_is_a_warning(body, found):
    assert rules(body) == found


@pytest.mark.parametrize(
    ("command", "condition", "found"),
    [
        ("make 2>&1 | tail -5", "outcome=success", ["pipe_keeps_failure"]),
        ("set -euo pipefail; make | tail", "outcome=success", []),
        ("make | grep ok", "outcome=success", []),
        ("echo 'a | b' | tee log", "outcome=success", []),
        ("make | tail -1", "tool.last_line=ok", []),
        ("make; echo ok", "context.tool.last_line=ok", ["token_is_earned"]),
        ("make | tail && printf ok", "tool_stdout=ok", ["token_is_earned"]),
        ("make && echo ok || echo no", "tool.last_line=ok", []),
        ("make || exit 1; echo ok", "tool.last_line=ok", []),
        ("if make; then echo ok; else echo no; fi", "tool.last_line=no", []),
    ],
)
def test_a_command_that_hides_the_result_which_an_edge_needs_is_a_warning(command, condition, found):
    assert rules(f'test [script="{command}"] start -> test test -> exit [condition="{condition}"]') == found


@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdef"))))
def test_a_loop_holds_the_nodes_that_lead_to_each_other(edges):
    graph = build_graph("digraph {" + " ".join(f"{one} -> {other}" for one, other in edges) + "}", "p.dot")
    reach = {name: graph.distances(*graph.successors(name)) for name in graph.nodes}
    groups = {frozenset(other for other in reach[name] if name in reach[other]) for name in graph.nodes}
    assert {frozenset(node.id for node in loop) for loop in loops(graph)} == groups - {frozenset()}
