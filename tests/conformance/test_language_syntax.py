"""How a pipeline is read: its syntax, other engines' spellings, and what is refused."""

import asyncio

import pytest

from attractor import Dot, Fault, GraphError, events
from tests.projects import ON_FAIL, report, route, tool


@pytest.mark.parametrize(
    ("written", "name", "value"),
    [
        ("timeout=900s", "timeout", "900s"),
        ("tool_hooks.pre=true", "tool_hooks.pre", "true"),
        ('"tool_hooks.pre"="true"', "tool_hooks.pre", "true"),
        ("label=Sort fidelity=summary:high", "fidelity", "summary:high"),
        ('prompt="see a://b /* c */" /* d */', "prompt", "see a://b /* c */"),
        (r'prompt="a\nb\t\"c\""', "prompt", 'a\nb\t"c"'),
        (r'prompt="a\\nb"', "prompt", r"a\nb"),
        (r'prompt="\d+\."', "prompt", r"\d+\."),
    ],
)
def test_syntax_takes_the_specs_grammar_and_graphvizs(project, written, name, value):
    linted = project.lint(f"a [{written}]; start -> a -> exit")
    assert (linted.errors, linted.graph.nodes["a"].attributes[name]) == ([], value)


def test_syntax_errors_give_file_line_and_column(project):
    (file := project.directory / "broken.dot").write_text("digraph {\n  start -> ]\n}")
    with pytest.raises(GraphError, match=r"broken\.dot:2:12: "):
        project.play(file)


def test_spellings_of_a_command_and_its_output_and_outcomes_are_understood(project):
    result = project.play(
        'say [shape=parallelogram, script="echo ready"] a b start -> say '
        'say -> a [condition="outcome=succeeded && context.tool_stdout=ready"] '
        'a -> b [condition="outcome=failed"] b -> exit',
        {"a": "fail"},
    )
    assert (result.status, route(result)) == ("success", "say a b")


def test_spellings_of_a_models_settings_are_understood(project):
    project.add("task.md", "Count the $what.")
    project.run(
        'a [llm_prompt="Look around.", model="gpt-4.1", provider=openai-compatible, shape=tab] '
        'b [prompt="@task.md"] start -> a -> b -> exit',
        params={"what": "stamps"},
    )
    [request] = project.requests["a"]
    assert (request.model, request.tools) == ("gpt-4.1", ["report_outcome"])
    assert request.prompt.endswith("Look around.")
    assert "Count the stamps." in project.prompt("b")


def test_spellings_of_retries_and_of_a_timeout_in_seconds_are_understood(project):
    async def dawdle(visit):
        await asyncio.sleep(0.02)
        return "success"

    result = project.play("default_max_retry=1 a [timeout=5] start -> a -> exit", {"a": ["retry", dawdle]})
    assert result.status == "success"


def test_spellings_are_gone_once_the_graph_is_built(project):
    graph = project.lint(
        "a [max_turns=3, max_visits=2] ask [shape=hexagon, default_choice=exit] start -> a -> ask -> exit"
    ).graph
    assert graph.nodes["a"].attributes == {"max_agent_turns": "3", "max_visits": "2"}
    assert graph.nodes["ask"].attributes == {"shape": "hexagon", "human.default_choice": "exit"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("a [shape=trapezium] start -> a -> exit", "trapezium"),
        ("a [type=teleport] start -> a -> exit", "teleport"),
        ('start -> exit [condition="context.n >= 2"]', ">="),
        ("good, other [shape=Msquare] start -> good start -> other", "other"),
    ],
)
def test_what_we_dont_run_is_an_error_that_names_it(project, body, named):
    with pytest.raises(GraphError, match=named):
        project.play(body)
    assert not project.logs.exists()


def test_an_unknown_attribute_is_a_warning_with_the_nearest_name(project):
    result = project.run("a [prompt=Go, max_retrys=2] start -> a -> exit", {"a": report()})
    assert result.status == "success"
    assert any('"max_retries"' in notice.message for notice in project.heard(events.Notice))


@pytest.mark.parametrize("attributes", ['prompt="@lost.txt"', 'shape=folder, dot_file="lost.txt"'])
def test_an_absent_file_is_a_warning_in_lint_and_an_error_when_needed(project, attributes):
    body = f"a [{attributes}] start -> a -> exit"
    said = [item.severity for item in project.lint(body).diagnostics if "lost.txt" in item.message]
    assert said == ["warning"]
    with pytest.raises(Fault, match=r"lost\.txt"):
        project.play(body)


def test_an_absent_file_that_a_node_was_to_write_stops_the_run_until_it_is_there(project):
    result = project.play(
        f'make {tool(": later.dot")} sub [shape=folder, dot_file="later.dot"] '
        f"start -> make -> sub -> exit sub -> exit {ON_FAIL}"
    )
    assert (result.state, "later.dot" in result.reason) == ("stopped", True)
    project.add("later.dot", "inner start -> inner -> exit")
    assert (project.resume().status, list(project.visits)) == ("success", ["inner"])


def test_an_undeclared_node_in_an_edge_is_an_error(project):
    with pytest.raises(GraphError, match=r'"tset".*"test"'):
        project.play("test start -> tset -> exit")


@pytest.mark.parametrize("last", ["exit", "end"])
def test_an_undeclared_start_exit_or_end_is_allowed(project, last):
    assert project.play(Dot(f"digraph named {{ start -> {last} }}")).status == "success"


def test_an_unreachable_node_is_a_warning_and_never_runs(project):
    result = project.play("a island start -> a -> exit island -> exit")
    assert (result.status, route(result)) == ("success", "a")
    assert any('"island"' in notice.message for notice in project.heard(events.Notice))
