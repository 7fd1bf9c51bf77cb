"""What a node has of the agent: profiles, delegates, skills, compaction and bounds on its tools."""

import asyncio

import pytest

import attractor
from attractor import Arguments, Tool, events
from attractor.llm.replay import Replay
from attractor.runs.launch import begin
from attractor.runs.pipelines import Pipeline
from attractor.runs.plan import Plan
from attractor.runs.settings import Settings
from attractor.runs.trusted import Trusted
from tests.agent.hosts import call
from tests.projects import report
from tests.repositories import commit
from tests.standins.models import Refuse, Say

PATCH = call("apply_patch", patch="*** Begin Patch\n*** Add File: a\n+made\n*** End Patch")
READERS = ["read_file", "glob", "grep"]


def offered(project, node):
    return [name for name in project.requests[node][0].tools if name != "report_outcome"]


def line(attributes=""):
    return f'start -> a -> exit; a [prompt="Work." {attributes}]'


@pytest.mark.parametrize(
    ("model", "attributes", "edits"),
    [
        ("openai", "", ["apply_patch"]),
        ("anthropic", "", ["edit_file"]),
        ("openai", 'tools="edit_file, write_file, bash"', ["apply_patch"]),
        ("openai", 'tools="edit_file, read_file"', ["edit_file"]),
        ("anthropic", 'tools="apply_patch, write_file"', ["edit_file"]),
        ("anthropic", 'tools="apply_patch"', ["apply_patch"]),
        ("openai", '"tool_hooks.pre"="true"', ["edit_file"]),
        ("openai", 'tools="read_file, bash"', []),
    ],
)
def test_a_node_gets_its_models_edit_tool_only_where_that_gives_it_no_more_power(
    project, model, attributes, edits
):
    name = {"openai": "openai/gpt-6.2-sol", "anthropic": "anthropic/claude-sonnet-5-6"}[model]
    project.run(line(attributes), {"a": [Say(calls=[PATCH]), report()]}, model=name)
    assert [tool for tool in offered(project, "a") if tool in ("edit_file", "apply_patch")] == edits
    assert (project.directory / "a").exists() == (
        "apply_patch" in attributes or edits == ["apply_patch"] or not attributes
    )


def test_a_graph_bounds_its_nodes_tools_and_a_child_can_only_narrow_them(project):
    project.add(
        "child.dot",
        """tools="read_file, grep, bash, write_file"; start -> b -> c -> exit
        b [prompt="B."]; c [prompt="C.", tools="write_file, bash"]""",
    )
    project.add(
        "parent.dot",
        """tools="read_file, glob, grep, bash"; start -> a -> sub -> d -> exit
        a [prompt="A."]; d [prompt="D."]
        sub [shape=folder, dot_file="child.dot", tools="read_file, glob, bash, write_file"]""",
    )
    project.run(
        project.directory / "parent.dot", {"c": [Say(calls=[call("bash", command="touch a")]), report()]}
    )
    tools = [offered(project, node) for node in "abcd"]
    assert tools == [[*READERS, "bash"], ["read_file", "bash"], ["bash"], [*READERS, "bash"]]
    assert "Read-only" in project.requests["c"][1].results[0]


@pytest.mark.parametrize(
    "graph",
    [
        'tools="read_files"; start -> a -> exit; a [prompt="A."]',
        'start -> a -> exit; a [shape=folder, dot_file="c.dot", tools="read_files"]',
        'start -> a -> exit; a [shape=house, stack.child_dotfile="c.dot", tools="read_files"]',
    ],
)
def test_a_misspelled_bound_is_a_lint_error_and_refuses_the_run(project, graph):
    project.add("c.dot", line())
    [error] = project.lint(graph).errors
    assert 'has tools="read_files"' in error.message
    with pytest.raises(attractor.Fault, match="tools from among read_file,"):
        project.run(graph)


def test_skills_come_from_the_default_branch_and_a_node_that_names_its_tools_gains_none(project):
    skill = "---\nname: tidy\ndescription: Tidies up.\n---\n"
    commit(project.directory, {".agents/skills/tidy/SKILL.md": f"{skill}Sweep."})
    project.add(".agents/skills/tidy/SKILL.md", f"{skill}Not committed.")
    graph = 'start -> a -> b -> exit; a [prompt="A."]; b [prompt="B.", tools="read_file"]'
    project.run(graph, {"a": [Say(calls=[call("load_skill", name="tidy")]), report()]})
    assert (project.requests["a"][1].results, offered(project, "b")) == (["Sweep."], ["read_file"])
    assert ["Tidies up." in project.requests[node][0].system for node in "ab"] == [True, False]


def test_a_tool_that_raises_is_explained_to_the_model(project):
    class Look(Arguments):
        """Look."""

    async def look(arguments, desk):
        raise KeyError("glasses")

    script = {"a": [Say(calls=[call("look")]), report()]}
    result = project.run(line('tools="look"'), script, tools=[Tool("look", Look, look)])
    assert (result.status, project.requests["a"][1].results) == (
        "success",
        ["look failed with KeyError: 'glasses'"],
    )


def test_a_run_that_delegated_and_compacted_goes_on_in_its_next_node_and_can_be_replayed(project, models):
    replies = [
        Say(calls=[call("delegate", instruction="Write a.")]),
        Say(calls=[call("write_file", path="a", content="a"), *report("fail").calls]),
        Say("Written."),
        Refuse(400, "prompt is too long: 250000 tokens > 200000 maximum"),
        report(text="First."),
        report(text="Second."),
    ]
    models.script = lambda request: replies.pop(0)
    graph = attractor.Dot(
        """digraph { node [fidelity=full, tools="write_file, delegate"]
        start -> a -> b -> exit; a [prompt="Task A."]; b [prompt="Task B."] }"""
    )
    heard, logs = [], project.directory.parent / "run"
    environment = project.environment | models.environment("anthropic")
    result = attractor.run(
        graph, cwd=project.directory, logs_root=logs, environment=environment, on_event=heard.append
    )
    child, last = models.requests[1], models.requests[-1]
    assert (result.status, child.tools, project.read("a")) == ("success", ["write_file"], "a")
    assert (last.turn, "Task A." in last.prompt, "<your-latest-calls>" in last.prompt) == (1, True, True)
    assert [event.path for event in heard if isinstance(event, events.Compacted)] == ["a#1"]
    assert result.usage.output == sum(request.usage.output for request in models.requests if request.usage)

    (project.directory / "a").unlink()
    plan = Plan(
        Pipeline.pinned(logs, None, ()),
        {},
        project.directory,
        logs.with_name("again"),
        project.environment,
        Trusted(Settings(), "", {}),
        replay=Replay(logs / "steps"),
    )
    again = asyncio.run(begin(plan))
    assert (again.status, again.context["last_response"], project.read("a")) == ("success", "Second.", "a")
