import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.engine.builtin import STRUCTURAL
from attractor.engine.nodes import NodeType
from attractor.graph.build import build_graph
from attractor.graph.lint import lint

TYPES = {kind.name: kind for kind in (*STRUCTURAL, NodeType("codergen", None, {"prompt": str}))}
SOUND = 'test [prompt="Test it"] start -> test -> exit'


def linted(body):
    return lint(build_graph(f"digraph {{\n{body}\n}}", "p.dot"), TYPES)


@pytest.mark.parametrize(
    "addition",
    [
        "",
        'rankdir=LR test [color=red, timeout=90, max_retries="", goal_gate=False]',
        'fix [label="Fix it"] test [retry_target=fix, goal_gate=true]',
        'fix [label="Fix it"] retry_target=fix test [goal_gate=true]',
        'test [goal_gate=true] test -> test [condition="outcome=fail"]',
    ],
)
def test_a_sound_graph_has_no_diagnostics(addition):
    assert linted(f"{SOUND} {addition}") == []


@pytest.mark.parametrize(
    ("addition", "severity", "rule", "words"),
    [
        ("test -> tset", "error", "edge_target_exists", '"tset", which is not declared. Did you mean "test"'),
        ("test -> {zzz}", "error", "edge_target_exists", "Declare it"),
        ("test -> end", "error", "terminal_node", '"end" is a second exit'),
        ("go [shape=Mdiamond]", "error", "start_node", '"go" is a second start'),
        ("test -> start", "error", "start_no_incoming", '"test" -> "start"'),
        ("exit -> test", "error", "exit_no_outgoing", '"exit" -> "test"'),
        ("test [shape=dimond]", "error", "shape_known", '"dimond". Did you mean "diamond"?'),
        ("test [type=zzz]", "error", "type_known", '"zzz". The types are codergen, '),
        ('test -> exit [condition="n>1"]', "error", "condition_syntax", 'the operator ">"'),
        ("test [timeout=soon]", "error", "attribute_value", 'timeout="soon". Write a duration'),
        ("test [goal_gate=yes]", "error", "attribute_value", "Write true or false."),
        ("max_steps=-1", "error", "attribute_value", 'the graph has max_steps="-1"'),
        ("test -> exit [weight=heavy]", "error", "attribute_value", "Write a whole number."),
        ("f [shape=component] test -> f", "error", "branches_join", '"f" never meet'),
        (
            "f [shape=component, join_policy=any] test -> f -> exit",
            "error",
            "attribute_value",
            "Write wait_all or first_success.",
        ),
        ("test [promt=x]", "warning", "attribute_known", '"promt". Did you mean "prompt"?'),
        ("test [max_parallel=2]", "warning", "attribute_known", '"max_parallel"'),
        ("test [retry_target=tests]", "warning", "retry_target_exists", 'Did you mean "test"?'),
        ('test [prompt="@gone.md"]', "warning", "file_exists", "gone.md"),
        ("island [prompt=x]", "warning", "reachability", '"island" can never be reached'),
        ("mute test -> mute", "warning", "prompt_on_llm_nodes", '"mute"'),
        ("test [goal_gate=true]", "warning", "goal_gate_has_retry", '"test"'),
    ],
)
def test_a_mistake_gets_one_diagnostic_that_names_it(addition, severity, rule, words):
    [found] = linted(f"{SOUND} {addition}")
    assert (found.severity, found.rule) == (severity, rule)
    assert words in found.message


def test_an_empty_graph_lacks_a_start_and_an_exit():
    assert [found.rule for found in linted("")] == ["start_node", "terminal_node"]


def test_diagnostics_come_in_the_order_of_the_file_with_line_and_column():
    found = linted(f"{SOUND}\ntest -> exit [weight=x]\n  island [prompt=x]")
    assert [item.describe("p.dot").split()[0] for item in found] == ["p.dot:3:9:", "p.dot:4:3:"]


def test_every_one_of_very_many_typos_is_reported_and_the_first_get_hints():
    found = linted(SOUND + "".join(f"\nstep{n} [prompt=x] test -> step{n} -> stpe{n}" for n in range(1000)))
    assert [item.rule for item in found] == ["edge_target_exists"] * 1000
    assert found[0].message.endswith('Did you mean "step0"?')


NAMES = st.sampled_from(["start", "exit", "a", "b", "c"])
SETTINGS = st.sampled_from(
    ["", "shape=component", "shape=egg", "type=x", "retry_target=a", "goal_gate=2", 'condition="|"']
)


@given(st.lists(st.tuples(st.lists(NAMES, min_size=1, max_size=3), SETTINGS), max_size=8))
def test_any_graph_gets_diagnostics_that_point_into_the_file(statements):
    found = linted("\n".join(f"{' -> '.join(names)} [{setting}]" for names, setting in statements))
    assert all(1 <= item.place.line <= len(statements) + 1 for item in found)
