import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor.graph.build import build_graph


def graph_of(body):
    return build_graph(f"digraph {{{body}}}", "p.dot", {"fix.md": "Fix $context.task"}.get)


def meaning(body):
    graph = graph_of(body)
    nodes = {name: (node.type, node.attributes) for name, node in graph.nodes.items()}
    return graph.attributes, nodes, [edge.condition for edge in graph.edges]


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("a [script=ls]", "a [shape=parallelogram, tool_command=ls]"),
        ("node [shape=box] a [script=ls]", "a [shape=parallelogram, tool_command=ls]"),
        ('a [llm_prompt="@fix.md", max_turns=3]', 'a [prompt="Fix ${task}", max_agent_turns=3]'),
        ("a [prompt=ours, llm_prompt=theirs]", "a [prompt=ours]"),
        ('a [prompt="", llm_prompt=theirs]', "a [prompt=theirs]"),
        ("node [llm_model=default] a [model=own]", "a [llm_model=own]"),
        ("a [model=gemini-2.5, provider=Google]", "a [llm_model=gemini-2.5, llm_provider=gemini]"),
        ("a [llm_model=claude-sonnet-4.6]", "a [llm_model=claude-sonnet-4-6]"),
        ("a [shape=tab]", "a [shape=box, worker=llm-direct]"),
        ("a [shape=tab, worker=amplifier-agent]", "a [shape=box, worker=coding-agent]"),
        ("a [shape=insulator, duration=250ms]", 'a [shape=parallelogram, tool_command="sleep 0.250"]'),
        ("a [shape=hexagon, default_choice=b]", "a [shape=hexagon, human.default_choice=b]"),
        ("a [shape=house, stack.child_workflow=c]", "a [shape=house, stack.child_dotfile=c]"),
        (
            'a [type=subgraph, graph_ref=c, var.Base="$context.base@origin"]',
            'a [type=pipeline, dot_file=c, context.Base="${base}@origin"]',
        ),
        ("default_max_retry=2 vars=a", "default_max_retries=2 params=a"),
        ("inputs=a loop_restart_signature_limit=5", "params=a max_repeated_failures=5"),
        (
            "context_fidelity_default=full context_thread_default=t",
            "default_fidelity=full default_thread_id=t",
        ),
        ("max_pipeline_duration=1500", "max_pipeline_duration=1500ms"),
        ('a -> b [condition="outcome=Succeeded"]', 'a -> b [condition="outcome=success"]'),
        (
            'a -> b [condition="outcome!=failed && x=failed"]',
            'a -> b [condition="outcome!=fail && x=failed"]',
        ),
        ('a -> b [condition="context.tool_stdout=a b"]', 'a -> b [condition="context.tool.output=a b"]'),
        ('a -> b [condition="internal.loop_restart_count=0"]', 'a -> b [condition="iteration=0"]'),
        ('a -> b [condition="context.loop_count!=0"]', 'a -> b [condition="context.iteration!=0"]'),
        ('a [manager.stop_condition="outcome=succeeded"]', 'a [manager.stop_condition="outcome=success"]'),
    ],
)
def test_another_engines_spelling_means_the_same_as_ours(theirs, ours):
    assert meaning(theirs) == meaning(ours)


def test_a_graphs_limits_are_the_defaults_of_its_nodes():
    graph = graph_of("max_node_visits=9 default_node_timeout=5m a b [max_visits=0] gate [shape=hexagon]")
    limits = [
        (node.attributes["max_visits"], node.attributes.get("timeout")) for node in graph.nodes.values()
    ]
    assert limits == [("9", "5m"), ("0", "5m"), ("9", None)]


def test_a_custom_type_keeps_its_own_attributes():
    assert graph_of("a [type=mine, script=s, model=m]").nodes["a"].attributes.keys() == {
        "type",
        "script",
        "model",
    }


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("$context.task. $context.tool.output $context.base.txt", "${task}. ${tool.output} ${base}.txt"),
        ("cd $context.target_dir", "cd ${context.target_dir}"),
        ("x=$context.x/y", "x=${context.x}/y"),
        (r"$context. $context \$context.a $$context.a", r"$context. $context \$context.a $$context.a"),
    ],
)
def test_a_variable_with_the_prefix_context_is_put_in_braces(written, read):
    assert graph_of(f'vars=base a [script="{written}"]').nodes["a"].attributes["tool_command"] == read


@given(st.lists(st.sampled_from(["$context", ".", "a", "$", "{", "}", " ", "="])).map("".join))
def test_text_that_was_respelled_once_stays_as_it_is(text):
    once = graph_of(f'a [prompt="{text}"]').nodes["a"].attributes["prompt"]
    assert graph_of(f'a [prompt="{once}"]').nodes["a"].attributes["prompt"] == once
