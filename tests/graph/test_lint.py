import pytest
from hypothesis import given
from hypothesis import strategies as st

import attractor
from attractor.graph.lint import lint
from attractor.graph.model import Diagnostic
from tests.graph.corpus import needs_corpus, real_graphs
from tests.graph.declared import TYPES, linted

SOUND = 'test [prompt="Test it"] start -> test -> exit'


@pytest.mark.parametrize(
    "addition",
    [
        "",
        'rankdir=LR test [color=red, timeout=90, max_retries="", goal_gate=False]',
        'fix [label="Fix it"] test [retry_target=fix, goal_gate=true]',
        'fix [label="Fix it"] retry_target=fix test [goal_gate=true]',
        'test [goal_gate=true, max_visits=3] test -> test [condition="outcome=fail"]',
        'max_pipeline_duration="$limit" default_fidelity="summary:low" max_node_visits=3',
        'source=here kind=x test [prompt="Port $source"] test -> exit [condition="graph.kind=x"]',
        'test [tool_hooks.pre="true", must_write=out, auto_status=true, fidelity=full, thread_id=t]',
        "node [llm_model=m, tool_command=ls] d [shape=diamond] test -> d -> exit",
        'f [shape=folder, dot_file="child.dot", context.a.b=1] test -> f -> exit',
        *(
            f'g [shape=hexagon, default_choice="{name}"] test -> g g -> exit [label="[S] Ship it"]'
            for name in ("exit", "s", "ship it", "[S] Ship it")
        ),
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
        ("max_pipeline_duration=soon", "error", "attribute_value", "Write a duration"),
        ("max_node_visits=many", "error", "attribute_value", 'the graph has max_node_visits="many"'),
        ("test [max_turns=x]", "error", "attribute_value", '"test" has max_turns="x"'),
        ('model_stylesheet="* { model }"', "error", "stylesheet_syntax", 'expected ":" after model'),
        ("t [shape=parallelogram] test -> t", "error", "tool_has_command", "Give it a tool_command"),
        ("test [tool_command=ls]", "error", "command_on_tool", "shape=parallelogram"),
        ("test [shape=box, script=ls]", "error", "command_on_tool", '"test" has a script'),
        ("f [shape=folder] test -> f", "error", "child_named", "dot_file"),
        ("m [shape=house] test -> m", "error", "child_named", "stack.child_dotfile"),
        ("g [shape=hexagon] test -> g", "error", "gate_has_choices", '"g" offers no choice'),
        ("w [shape=insulator] test -> w", "error", "shape_known", '"insulator"'),
        (
            "g [shape=hexagon, default_choice=no] test -> g -> exit",
            "warning",
            "default_choice_exists",
            '"g" has default_choice="no", which is none of its choices. Write one of exit.',
        ),
        ("test [fidelity=ful]", "warning", "fidelity_valid", 'Did you mean "full"?'),
        ("test -> exit [fidelity=zzz]", "warning", "fidelity_valid", "The modes are full, "),
        ("default_fidelity=zzz", "warning", "fidelity_valid", "default_fidelity"),
        ('model_stylesheet="* { speed: fast }"', "warning", "attribute_known", '"speed"'),
        ('model_stylesheet="#tset { model: m }"', "warning", "stylesheet_target_exists", 'mean "test"'),
        ("unused=1", "warning", "attribute_known", '"unused"'),
        ("node [zzz=1] a [label=A] test -> a", "warning", "attribute_known", '"zzz"'),
        ("a [label=A, instruction=Do] test -> a", "warning", "attribute_known", 'Did you mean "prompt"?'),
        ("test [continue_on_fail=true]", "warning", "attribute_known", "outcome=fail"),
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
    assert words in found.describe("p.dot")
    assert found.fix
    assert found.fix not in found.message


def test_an_empty_graph_lacks_a_start_and_an_exit():
    assert [found.rule for found in linted("")] == ["start_node", "terminal_node"]


def test_diagnostics_come_in_the_order_of_the_file_with_line_and_column():
    found = linted(f"{SOUND}\ntest -> exit [weight=x]\n  island [prompt=x]")
    assert [item.describe("p.dot").split()[0] for item in found] == ["p.dot:3:9:", "p.dot:4:3:"]


def test_every_one_of_very_many_typos_is_reported_and_the_first_get_hints():
    found = linted(SOUND + "".join(f"\nstep{n} [prompt=x] test -> step{n} -> stpe{n}" for n in range(1000)))
    assert [item.rule for item in found] == ["edge_target_exists"] * 1000
    assert found[0].fix == 'Did you mean "step0"?'


NAMES = st.sampled_from(["start", "exit", "a", "b", "c"])
SETTINGS = st.sampled_from(
    [
        "",
        "shape=hexagon",
        "script=ls",
        "shape=house",
        "shape=component",
        "shape=egg",
        "type=x",
        "retry_target=a",
        "goal_gate=2",
        'condition="|"',
    ]
)


@given(st.lists(st.tuples(st.lists(NAMES, min_size=1, max_size=3), SETTINGS), max_size=8))
def test_any_graph_gets_diagnostics_that_point_into_the_file(statements):
    found = linted("\n".join(f"{' -> '.join(names)} [{setting}]" for names, setting in statements))
    assert all(1 <= item.place.line <= len(statements) + 1 for item in found)


def test_a_diagnostic_names_its_node_or_its_edge():
    found = linted(f"{SOUND}\ntest -> exit [weight=x]\nisland [prompt=x]")
    assert [(item.node, item.edge) for item in found] == [("", ("test", "exit")), ("island", None)]


def test_a_rule_of_ones_own_runs_beside_the_others():
    def has_goal(graph):
        yield Diagnostic.warning("has_goal", graph, "there is no goal.")

    assert [found.describe("p.dot") for found in linted(SOUND, has_goal)] == ["p.dot:1:1: there is no goal."]


def test_the_shipped_review_has_no_diagnostics(tmp_path):
    assert attractor.lint("pr-review", cwd=tmp_path).diagnostics == []


@needs_corpus
def test_real_pipelines_have_no_error_unless_they_use_what_we_do_not_run():
    errors = {
        name.partition("+")[2]: rules
        for name, graph in real_graphs().items()
        if (rules := {found.rule for found in lint(graph, TYPES) if found.severity == "error"})
    }
    assert errors == {
        "mammoth/editor__static__examples__parallel.dot": {"tool_has_command"},
        "kilroy/demo__tmux-agent-test__failure-routing.dot": {"terminal_node"},
        "kilroy/workflows__coding-loop__graph.dot": {"shape_known"},
        "attractor-pi-dev/examples__ralph-wiggum__pipeline.dot": {"condition_syntax"},
    }
