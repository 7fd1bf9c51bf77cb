"""The structural check."""

import json
import random
from dataclasses import replace

import pytest

from attractor import Dot, Outcome, run
from attractor.graph.build import build_graph
from attractor.runs import registry
from attractor.runs.pipelines import Pipeline
from attractor.runs.rigour import structure_of
from attractor.runs.sources import Pinned
from tests.projects import ON_FAIL, ON_SUCCESS, project, tool  # noqa: F401
from tests.standins.launching import launch

TYPES = registry.node_types(registry.Extensions())
LOOP = f"""work [prompt="Work.", max_visits=3] test {tool("make test")}
    start -> work  work -> test {ON_SUCCESS}  test -> exit {ON_SUCCESS}  test -> work {ON_FAIL}"""
GATED, BOUNDED = "exit_is_gated", "loop_is_bounded"


def faults(body, **children):
    files = {f"{name}.dot": f"digraph {{ {text} }}" for name, text in {"g": body, **children}.items()}
    return [item.rule for item in structure_of(Pipeline.load(Pinned(files), "g.dot"), TYPES)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        (", max_visits=3", "", [BOUNDED]),
        ("max_visits=3", "max_visits=0", [BOUNDED]),
        (f"work -> test {ON_SUCCESS}", "work -> test", [BOUNDED]),
        ("max_visits=3", "max_visits=3, retry_target=test", [BOUNDED]),
        ("start -> work", 'start -> work work -> exit [condition="outcome=easy"]', [GATED]),
        ("start -> work", f"start -> work work -> exit {ON_FAIL}", []),
        ("test -> exit", 'tidy [prompt="Tidy."] tidy -> exit test -> tidy', [GATED]),
        ("test -> exit", 'sum [prompt="Sum up.", tools="read_file"] sum -> exit test -> sum', []),
        ("test -> work", 'why [prompt="Why?", tools="read_file"] why -> exit test -> why', [GATED]),
        ("test -> work", 'no [type="work.report"] no -> exit test -> no', []),
        ("make test", "echo ok", [GATED]),
        ("make test", "make test || true", [GATED]),
        ("make test", "make test; exit 0", [GATED]),
        ("make test", "make test && echo ok", []),
        ("make test", "set -e; make test; echo ok", []),
        (tool("make test"), tool("make test", "allow_partial=true"), [GATED]),
        (tool("make test"), '[type="check.ready"]', [GATED]),
        (tool("make test"), '[shape=hexagon, label="Good?"]', [GATED]),
        (tool("make test"), '[prompt="Good?", tools="bash", goal_gate=true]', [GATED]),
    ],
)
def test_only_a_real_check_after_the_last_edit_and_a_real_bound_count(old, new, expected):
    assert faults(LOOP.replace(old, new)) == expected


def test_a_child_is_a_gate_only_if_it_has_one_and_its_loops_are_the_parents():
    parent = f'c [shape=folder, dot_file="c.dot"] start -> c c -> exit {ON_SUCCESS}'
    assert faults(parent, c=LOOP) == []
    assert faults(parent, c='work [prompt="Work."] start -> work -> exit') == [GATED]
    assert faults(parent, c=LOOP.replace(", max_visits=3", "")) == [BOUNDED]


def test_lint_makes_the_check_when_asked(tmp_path):
    (tmp_path / "g.dot").write_text('digraph { work [prompt="Work."] start -> work -> exit }')
    with (tmp_path / "out").open("w") as out:
        arguments = ["lint", "g.dot", "--structure", "--json"]
        assert launch(arguments, cwd=tmp_path, env={}, stdout=out).wait() == 1
    [found] = json.loads((tmp_path / "out").read_text())["diagnostics"]
    assert "work -> exit" in found["message"]


@pytest.mark.campaign
def test_a_graph_that_passes_ends_by_itself_and_never_succeeds_unchecked(project):  # noqa: F811
    """The engine is the judge: random graphs that pass the check are walked with random outcomes."""
    chance, names, walked = random.Random(8), ["a", "b", "g"], 0

    async def either(visit):
        return Outcome(status=chance.choice(["success", "fail"]))

    kinds = [replace(TYPES[name], handle=either, uses_checkout=False) for name in ("codergen", "tool")]
    while walked < 40:
        bounds = {name: chance.choice(["", "max_visits=2", "max_visits=3"]) for name in names}
        nodes = [f'{name} [prompt="Work." {bounds[name]}]' for name in "ab"]
        nodes += [f"g {tool('make', bounds['g'])}"]
        edges = [
            f"{name} -> {chance.choice([*names, 'exit'])} {chance.choice(['', usual, usual, usual])}"
            for name in names
            for usual in (ON_SUCCESS, ON_FAIL)
        ]
        body = " ".join([*nodes, "start -> a", *edges])
        graph = build_graph(f"digraph {{ {body} }}", "")
        if len(graph.distances("start")) < len(names) + 2 or faults(body) or project.lint(body).errors:
            continue
        walked += 1
        for _ in range(4):
            result = run(
                Dot(f"digraph {{ {body} }}"),
                node_types=kinds,
                cwd=project.directory,
                environment=project.environment,
            )
            assert "passed its limit" not in result.reason, body
            if result.state == "finished":
                assert (result.stages[-1].node == "g", result.stages[-1].status) == (True, "success"), body
