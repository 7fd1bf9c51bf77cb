"""Other engines' real pipelines. The community's are only simulated, and dot-runner's are run."""

import re

import pytest

from attractor import Answers, auto_approve, decline
from tests.graph.corpus import REAL, needs_corpus
from tests.projects import report, route, write
from tests.repositories import commit, git
from tests.standins.models import Call, Say

pytestmark = needs_corpus

NOT_RUN = {
    "2389-research+mammoth/editor__static__examples__parallel.dot": "has no command to run",
    "danshapiro+kilroy/demo__tmux-agent-test__failure-routing.dot": "second exit",
    "danshapiro+kilroy/workflows__coding-loop__graph.dot": 'unknown shape "trapezium"',
    "jhugman+attractor-pi-dev/examples__ralph-wiggum__pipeline.dot": 'operator "contains"',
}
"""Each with the construct that we don't run, as lint names it."""

FILES = sorted(
    path.relative_to(REAL).as_posix() for path in REAL.rglob("*") if path.suffix in (".dot", ".fabro")
)
DOT_RUNNER = REAL / "dot-runner"


@pytest.mark.parametrize("name", [name for name in FILES if name.removeprefix("community/") not in NOT_RUN])
def test_a_real_pipeline_lints_and_reaches_its_exit_in_a_simulation(project, name):
    linted = project.lint(REAL / name)
    assert linted.errors == []
    result = project.play(REAL / name, simulate=True)
    assert (result.status, result.context["current_node"]) == ("success", linted.graph.of_type("exit")[0].id)


@pytest.mark.parametrize(("name", "construct"), NOT_RUN.items())
def test_a_real_pipeline_that_we_dont_run_is_refused_by_its_construct(project, name, construct):
    assert construct in project.lint(REAL / "community" / name).errors[0].message


@pytest.fixture
def lean(project):
    """The graphs' own runs of pytest start faster without this environment's plugins."""
    project.add("pytest.ini", "[pytest]\naddopts = --disable-plugin-autoload -p no:cacheprovider\n")
    return project


def module(name, passes):
    """A module with its test. The two versions differ in length, so that no stale bytecode is used."""
    return {
        f"{name}.py": f"READY = {passes}\n",
        f"test_{name}.py": f"from {name} import READY\n\ndef test_it_is_ready():\n    assert READY\n",
    }


def test_the_convergence_loop_goes_round_until_pytest_passes(lean):
    look = Say(calls=[Call("read_file", {"path": "test_output.txt"})])
    replies = [write(module("word_counter", False)), look, write(module("word_counter", True))]
    result = lean.run(DOT_RUNNER / "00-convergence-loop.dot", {"implement": replies})
    assert (result.status, route(result)) == ("success", "implement test_gate implement test_gate")
    assert "1 failed" in lean.requests["implement"][2].results[0]
    assert "1 passed" in lean.read("test_output.txt")
    assert (result.context["iteration"], lean.requests["implement"][1].turn) == (1, 1)


def test_conditional_routing_follows_pytest_and_not_the_models_report(lean):
    result = lean.run(
        DOT_RUNNER / "03-conditional-routing.dot",
        {"implement": write(module("url_shortener", False)), "fix": write(module("url_shortener", True))},
    )
    assert (result.status, route(result)) == ("success", "implement test gate fix test gate")
    assert lean.read("url_shortener.py") == "READY = True\n"


def test_the_stylesheet_example_takes_one_thread_through_three_providers(project):
    result = project.run(DOT_RUNNER / "06-model-stylesheet.dot", model=None)
    assert (result.status, route(result)) == (
        "success",
        "analyze refactor lint_check critical_review quick_fix",
    )
    asked = project.models.requests
    names = ["o3", "claude-sonnet-4-.*", r"gemini-2\.5-.*", "claude-opus-4-.*", r"gemini-2\.5-.*"]
    assert all(re.fullmatch(name, request.model) for name, request in zip(names, asked, strict=True))
    assert [request.turn for request in asked] == [0, 1, 2, 3, 4]
    assert asked[0].body["reasoning"]["effort"] == "high"
    assert asked[1].body["output_config"]["effort"] == "medium"
    assert asked[2].body["generationConfig"]["thinkingConfig"]["thinkingBudget"] == 1024
    assert asked[4].wire == asked[2].wire


def test_the_supervisor_example_runs_its_loop_inside_the_manager_and_then_reports(lean):
    replies = [write(module("loader", False)), write(module("loader", True))]
    result = lean.run(DOT_RUNNER / "09-manager-supervisor.dot", {"implement": replies})
    assert route(result) == "plan implement test gate implement test gate manager report"
    assert (result.status, lean.read("loader.py")) == ("success", "READY = True\n")
    assert "manager.cycles = 1" in lean.prompt("report")


@pytest.mark.parametrize(
    ("name", "answer", "taken"),
    [
        ("child-with-gate", "R", "hitl_gate rejected"),
        ("parent", "A", "hitl_gate approved manager"),
        ("parent", "R", "hitl_gate rejected manager"),
    ],
)
def test_the_gate_examples_wait_for_a_person_alone_and_under_a_manager(project, name, answer, taken):
    [question] = project.run(DOT_RUNNER / f"{name}.dot").questions
    assert question.options == "[A] Approve, [R] Reject"
    result = project.resume(answer=answer)
    assert (result.status, route(result)) == ("success", taken)


@pytest.mark.parametrize(
    ("interviewer", "state", "selected"),
    [(None, "waiting", None), (decline, "failed", ""), (auto_approve, "finished", "A")],
)
def test_the_gate_fixture_finishes_only_with_an_answer(project, interviewer, state, selected):
    result = project.run(DOT_RUNNER / "fixture_human_gate.dot", interviewer=interviewer)
    assert (result.state, result.context.get("human.gate.selected")) == (state, selected)


def test_the_param_fixture_writes_its_param_in_the_working_directory(project):
    params = {"outfile": "proof.txt", "content": "it's $(not) run"}
    result = project.run(DOT_RUNNER / "fixture_tool_reads_param.dot", params=params)
    assert (result.status, route(result)) == ("success", "write_proof")
    assert project.read("proof.txt") == "it's $(not) run\n"


def test_the_factory_demo_refines_its_artifact_until_it_is_valid_and_judged_converged(project):
    drafts = [
        "def greet(name): ...\n",
        "greet = 'Hello, {}!'.format\n",
        "def greet(n): return f'Hello, {n}!'\n",
    ]
    result = project.run(
        DOT_RUNNER / "demo-convergence-factory.dot",
        {
            "generate": [write({"utils.py": draft}) for draft in drafts],
            "assess": [report("refine"), report("converged")],
            "feedback": [Say("It returns nothing."), Say("Make it a function.")],
        },
    )
    assert route(result) == (
        "generate validate budget_check feedback generate validate assess check budget_check feedback "
        "generate validate assess check generate_utils"
    )
    assert (result.status, project.read("utils.py")) == ("success", drafts[2])
    assert '"converged", "refine"' in project.prompt("assess")
    assert "Make it a function." in project.prompt("generate", 2)


def test_the_factory_gives_up_with_a_failure_when_its_budget_is_gone(project):
    params = dict.fromkeys(("artifact_goal", "artifact_path", "validation_criteria"), "notes")
    params["validation_command"] = "echo broken; false"
    result = project.run(DOT_RUNNER / "convergence-factory.dot", params=params)
    assert route(result) == "generate validate budget_check feedback " * 6 + "generate validate budget_check"
    assert (result.status, "after 6 iterations" in result.reason) == ("fail", True)
    assert project.read(".ai/validation_output.txt") == "broken\n"


def test_the_feature_build_joins_three_branches_and_reworks_until_a_person_ships(lean):
    (core, code), (test, check) = module("cart", True).items()
    script = {
        "impl_core": write({core: code}),
        "impl_api": write({"api.py": "import cart\n"}),
        "impl_tests": write({test: check}),
        "integration_test": report(),
    }
    result = lean.run(
        DOT_RUNNER / "feature-build.dot", script, params={"goal": "Add a cart"}, interviewer=Answers("R", "S")
    )
    nodes = route(result).split()
    assert (result.status, nodes[:2]) == ("success", ["parse_spec", "plan_subtasks"])
    assert sorted(nodes[2:5]) == ["impl_api", "impl_core", "impl_tests"]
    assert nodes[5:] == ["integration_test", "test_gate", "review_gate"] * 2
    assert (lean.read(core), lean.read("api.py")) == (code, "import cart\n")
    assert "Add a cart" in lean.requests["impl_api"][0].prompt


def test_the_pr_review_reads_the_diff_and_brings_four_reviews_to_the_next_step(project):
    commit(project.directory, {"price.py": "TAX = 1\n"})
    git(project.directory, "switch", "--create", "feature")
    commit(project.directory, {"price.py": "TAX = 2\n"})
    result = project.run(
        DOT_RUNNER / "pr-review.dot",
        {
            "analyze": [Say(calls=[Call("bash", {"command": "git diff main...HEAD"})]), Say("One line.")],
            "generate_comments": report(text="- [ ] price.py:1"),
        },
        params={"goal": "Review it"},
    )
    nodes, reviews = (
        route(result).split(),
        [f"review_{kind}" for kind in ("bugs", "perf", "security", "style")],
    )
    assert [nodes[0], *sorted(nodes[1:5]), *nodes[5:]] == [
        "analyze",
        *reviews,
        "prioritize",
        "generate_comments",
    ]
    assert "+TAX = 2" in project.requests["review_perf"][0].body["messages"][3]["content"]
    assert all(f"The answer of {review}." in project.prompt("prioritize") for review in reviews)
    assert (result.status, (project.logs / "generate_comments/response.md").read_text()) == (
        "success",
        "- [ ] price.py:1",
    )


def test_the_refactor_goes_back_when_it_breaks_the_snapshot(lean):
    script = {
        "snapshot_tests": write(module("legacy", True)),
        "implement_refactor": [write({"legacy.py": "READY = False\n"}), write({"legacy.py": "READY = 1\n"})],
    }
    result = lean.run(DOT_RUNNER / "refactor.dot", script, params={"goal": "Simplify legacy.py"})
    loop = "implement_refactor run_tests test_gate"
    assert route(result) == f"analyze_smells plan_refactor snapshot_tests {loop} {loop} diff_review"
    assert (result.status, lean.read("legacy.py")) == ("success", "READY = 1\n")


def test_the_test_generator_fixes_failures_until_pytest_passes(lean):
    script = {
        "write_tests": write(module("parser_", False)),
        "run_tests": [report("fail", notes="One is red."), report()],
        "fix_failures": write(module("parser_", True)),
    }
    result = lean.run(DOT_RUNNER / "test-gen.dot", script, params={"goal": "Cover the parser"})
    loop = "run_tests test_gate"
    assert route(result) == f"analyze identify_gaps write_tests {loop} fix_failures {loop}"
    assert (result.status, lean.read("parser_.py")) == ("success", "READY = True\n")
