"""Each shipped example shows the mechanism that it says it shows."""

import asyncio
from pathlib import Path

import pytest

import attractor
from tests.repositories import commit
from tests.standins.models import Call, Say

PIPELINES = Path(__file__).parents[1] / "pipelines"
EXAMPLES = sorted(path.stem for path in PIPELINES.glob("examples/*.dot"))
BUILD = {"goal": "Make a.txt say ok", "test": "grep -x ok a.txt"}


def write(path, content):
    return [Call("write_file", {"path": path, "content": content})]


def report(status="success", **more):
    return Call("report_outcome", {"status": status, **more})


@pytest.fixture
def project(tmp_path):
    commit(tmp_path / "project", {"README.md": "A project.\n"})
    return tmp_path / "project"


@pytest.fixture
def play(options, models):
    """`acts` gives, for words in a step's task, the calls to make each time. The last repeats."""

    def start(name, acts=None, **more):
        left = {words: list(turns) for words, turns in (acts or {}).items()}

        def answer(request):
            task = (request.latest or request.prompt).rpartition("This step's task:")[2].strip()
            turns = next((turns for words, turns in left.items() if words in task), [[]])
            calls = turns.pop(0) if len(turns) > 1 else turns[0]
            ending = [] if any(call.name == "report_outcome" for call in calls) else [report()]
            return Say(f"Did <{task[:20]}>", calls=[*calls, *ending])

        models.script = answer
        return attractor.run(f"examples/{name}", **options, **more)

    return start


def route(result):
    return " ".join(stage.node for stage in result.stages)


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_is_clean_and_in_the_tutorial_and_reaches_its_exit_in_simulation(name, options, models):
    assert attractor.lint(f"examples/{name}", **options).diagnostics == []
    assert attractor.run(f"examples/{name}", simulate=True, **options).status == "success"
    assert f"| `{name}` |" in (Path(__file__).parents[1] / "docs/tutorial.md").read_text()
    assert models.requests == []


def test_linear_passes_an_answer_on(play, models):
    assert play("linear", {"OVERVIEW.md": [write("OVERVIEW.md", "Parts")]}).status == "success"
    assert "Did <List this" in models.requests[1].prompt


def test_the_convergence_loop_goes_on_in_one_conversation_until_the_check_passes(play, models):
    acts = {"Work toward": [[], write("a.txt", "ok\n")]}
    result = play("convergence-loop", acts, params={"goal": "g", "check": BUILD["test"]})
    assert (result.status, route(result)) == ("success", "work check work check")
    assert "No such file" in models.requests[1].latest


def test_a_loop_ends_when_the_same_failure_repeats(play):
    result = play("plan-implement-test", params=BUILD)
    assert (result.state, route(result)) == ("failed", "plan" + " implement test" * 3)


@pytest.mark.parametrize(("label", "node"), [("bug", "bug"), ("Question", "answer")])
def test_routing_follows_the_label(play, label, node):
    result = play(
        "routing", {"bug or a question": [[report(preferred_label=label)]]}, params={"report": "Help"}
    )
    assert (result.status, route(result)) == ("success", f"sort {node}")


@pytest.mark.parametrize(
    ("files", "steps", "greeting"), [({}, "copy fallback", "Hello\n"), ({"custom.txt": "Hi"}, "copy", "Hi")]
)
def test_the_fallback_runs_only_when_the_retries_are_used_up(play, project, files, steps, greeting):
    commit(project, files)
    result = play("retry-and-fallback")
    assert (result.status, route(result), (project / "greeting.txt").read_text()) == (
        "success",
        steps,
        greeting,
    )


def test_the_step_after_the_join_gets_every_branch(play, models):
    assert play("fan-out").status == "success"
    for words in ("Name the riskiest", "Name the most", "Name the worst"):
        assert f"Did <{words}" in models.requests[-1].prompt


def test_the_stylesheet_chooses_the_model_and_the_effort(play, models):
    play("stylesheet")
    chosen = [(request.model.split("-")[1], request.body.get("output_config")) for request in models.requests]
    assert chosen == [("haiku", None), ("sonnet", {"effort": "high"})]


def test_a_thread_goes_on_and_truncate_starts_afresh(play, models):
    assert play("fidelity", {"Now write": [write("INSTALL.md", "Steps")]}).status == "success"
    assert [request.turn for request in models.requests] == [0, 1, 0]
    assert "Did <" not in models.requests[2].prompt


@pytest.mark.parametrize("name", ["human-gate", "nested-gate"])
def test_a_gate_parks_the_run_and_its_text_stays_text(play, options, project, name):
    text = "it's $(touch pwned) `fine`"
    directory = play(name).directory
    assert attractor.resume(directory, answer="y", **options).state == "waiting"
    assert attractor.resume(directory, answer=text, **options).status == "success"
    assert ((project / "NOTE.txt").read_text(), (project / "pwned").exists()) == (f"{text}\n", False)


def test_the_manager_steers_a_second_try(play, models):
    result = play(
        "manager", {"Carry out": [[report("fail", notes="Stuck")], write("a.txt", "ok\n")]}, params=BUILD
    )
    assert (result.status, result.context["manager.cycles"]) == ("success", 2)
    assert "Cycle 1 of 2 ended in fail" in models.requests[2].prompt


def test_an_interrupted_run_repeats_no_finished_step(options, project, tmp_path):
    async def interrupt():
        events = attractor.stream(
            "examples/resume", params={"seconds": "0.5"}, logs_root=tmp_path / "run", **options
        )
        async for event in events:
            if getattr(event, "path", "") == "slow#1":
                await events.aclose()

    asyncio.run(interrupt())
    assert (project / "steps.log").read_text() == "first\n"
    assert attractor.resume(tmp_path / "run", **options).context["tool.output"] == "first\nlast\n"


def test_all_together_merges_its_branches_and_takes_a_revision(play, project):
    acts = {
        "Carry out": [write("a.txt", "ok\n")],
        "Describe that": [write("CHANGES.md", "New")],
        "Add b": [write("b.txt", "b")],
    }
    result = play("all-together", acts, params=BUILD, interviewer=attractor.Answers("Add b", "accept"))
    assert result.status == "success"
    assert route(result).endswith("verify review revise verify review")
    assert {path.name for path in project.iterdir()} == {".git", "README.md", "a.txt", "b.txt", "CHANGES.md"}


def test_no_shipped_graph_is_longer_than_eighty_lines():
    lengths = {file.name: len(file.read_text().splitlines()) for file in PIPELINES.rglob("*.dot")}
    assert "specify.dot" in lengths
    assert {name: lines for name, lines in lengths.items() if lines > 80} == {}
