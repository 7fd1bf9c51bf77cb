import json
import shutil

import pytest

from tests.cli.graphs import commands, dot, offered, tool
from tests.repositories import commit, git
from tests.reviewers import AFTER, BEFORE, finding, script
from tests.standins.models import Say

WRITE = dot('write [prompt="Write a haiku"]; start -> write -> done')


def test_a_run_shows_its_stages_and_its_last_output(attractor, project):
    (project / "g.dot").write_text(commands(first="echo early", second="echo late", quiet="true"))
    ran = attractor("run", "g.dot")
    assert ran.returncode == 0, ran.stderr
    assert "Output of second\n  late\n\ng succeeded. 3 stages" in ran.stdout
    assert "\nfirst: done after " in ran.stderr
    assert "\x1b" not in ran.stdout + ran.stderr


def test_json_is_one_document_with_the_params_as_they_were_meant(attractor, project, logs):
    (project / "notes.txt").write_text("from a file")
    params = [f"--param={pair}" for pair in ("a=x=y", "b=@notes.txt", "c=@@me")]
    graph = commands(a="echo $a/$b/$c")
    ran = attractor("run", "--dot-source", graph, *params, "--logs-root", logs, "--json")
    document = json.loads(ran.stdout)
    expected = {"state": "finished", "status": "success", "logs_dir": str(logs), "simulated": False}
    assert document.items() >= expected.items()
    assert document.keys() >= {"notes", "stages", "questions", "usage", "seconds"}
    assert document["context"]["tool.last_line"] == "x=y/from a file/@me"


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("g.dot", "--dot-source", "digraph {}"),
        ("g.dot", "--param", "nameless"),
        ("g.dot", "--param", "a=@absent"),
        ("g.dot", "--max-usd", "nan"),
        ("g.dot", "--on-human-gate", "maybe"),
    ],
)
def test_a_mistake_in_usage_exits_2(attractor, arguments):
    ran = attractor("run", *arguments)
    assert (ran.returncode, ran.stdout) == (2, "")


def test_a_broken_graph_gets_its_place_on_standard_error(attractor):
    ran = attractor("run", "--dot-source", dot("start -> dnoe"), "--json")
    assert (ran.returncode, ran.stdout) == (1, "")
    assert ran.stderr.startswith("error: pipeline.dot:")


@pytest.mark.parametrize(
    ("steps", "headline"),
    [({"a": "exit 7"}, "pipeline failed."), ({"a": "exit 7", "b": "true"}, "pipeline partly succeeded.")],
)
def test_anything_short_of_success_exits_1_and_says_why(attractor, steps, headline):
    ran = attractor("run", "--dot-source", commands(**steps))
    assert (ran.returncode, headline in ran.stdout, "attractor trace" in ran.stdout) == (1, True, True)
    assert "It exited with 7." in ran.stderr


def test_a_simulation_says_that_it_is_one(attractor):
    ran = attractor("run", "--dot-source", WRITE, "--simulate")
    assert (ran.returncode, "The simulated run of pipeline succeeded." in ran.stdout) == (0, True)


def test_a_response_is_shown_with_its_cost_and_without_controls_or_secrets(attractor, models):
    models.script = lambda request: Say(f"\x1b[2JOld \u202epond\x07 {models.key}\n::error::frog")
    ran = attractor("run", "--dot-source", WRITE, "--model", "openai/gpt-4o", **models.environment("openai"))
    assert "Response of write\n  Old pond [redacted]\n  : :error::frog\n" in ran.stdout
    assert " tokens, " in ran.stderr
    assert models.requests[0].model == "gpt-4o"


def test_a_spent_budget_is_granted_afresh_by_the_printed_command(attractor):
    graph = commands(slow="test -e again || { touch again; sleep 60; }")
    ran = attractor("run", "--dot-source", graph, "--max-minutes", "0.015", "--no-sandbox")
    assert (ran.returncode, "afresh" in ran.stdout) == (1, True)
    [command] = offered(ran.stdout)
    assert command[-1] == "--no-sandbox"
    assert attractor(*command).returncode == 0


def test_the_review_pipeline_shows_its_findings(attractor, models, project):
    commit(project, {"app.py": BEFORE})
    git(project, "switch", "--create", "topic")
    commit(project, {"app.py": AFTER})
    models.script = script(bugs=[[finding()]])
    ran = attractor("run", "pr-review", **models.environment("openai"))
    assert (ran.returncode, "app.py:5" in ran.stdout, "1 finding (1 high)." in ran.stdout) == (0, True, True)


def test_a_missing_sandbox_names_the_switch(attractor, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    ran = attractor("run", "--dot-source", commands(a="true"), PATH=str(tmp_path / "bin"))
    assert (ran.returncode, "--no-sandbox" in ran.stderr) == (1, True)


def test_a_run_goes_on_when_its_reader_has_gone(start, project):
    process = start("run", "--dot-source", dot(tool("a", "echo hello | tee made") + "start -> a -> done"))
    process.stdout.close()
    process.stderr.close()
    assert (process.wait(), (project / "made").exists()) == (0, True)
