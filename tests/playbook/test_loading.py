"""Which lessons reach which step."""

import json
import sys

import pytest

from tests import drifts
from tests.lanes import act
from tests.playbook.learners import PATH
from tests.repositories import commit
from tests.reviewers import DONE, finding, role
from tests.standins.models import Call, Say

PLAYBOOK = "## Everywhere\n- General.\n## `app.py`\n- Narrow.\n## `lib/`\n- Library.\n## `docs/`\n- Prose.\n"
EDIT = """digraph edit {
    start [shape=Mdiamond] edit [prompt="Change app.py.", %s] done [shape=Msquare]
    start -> edit -> done
}"""


def heard(text):
    return [
        word for word in ("General", "Narrow", "Library", "Prose") for _ in range(text.count(f": {word}."))
    ]


def test_a_review_reads_the_default_branchs_lessons_past_damage_and_its_reviewers_share_them(pr, models):
    pr.open(on_main={PATH: f"{PLAYBOOK}## Tips\n- Lost.\n"}, on_branch={PATH: "## `**`\n- Planted.\n"})
    job = pr.review(bugs=[[finding()]])
    assert f"{PATH}:9: This heading names no paths" in job.stdout + job.stderr
    assert heard(pr.prompt()) == heard(pr.prompt("second_look")) == ["General", "Narrow"]
    assert ": Planted." not in pr.prompt()
    reviewers = [one.prompt for one in models.requests if role(one) != "second_look"]
    [brief] = {prompt.partition("Your lens is")[0] for prompt in reviewers}
    assert heard(brief) == ["General", "Narrow"]


@pytest.mark.campaign
def test_an_answer_gets_the_lessons_of_its_finding(pr):
    pr.open(on_main={PATH: PLAYBOOK})
    pr.review(bugs=[[finding()]])
    pr.reply("Why?", second_look=[Say("Because.", [DONE])])
    assert heard(pr.prompt("second_look")) == ["General", "Narrow"]


@pytest.mark.campaign
def test_a_playbook_that_cannot_be_read_at_all_stops_no_review(pr):
    pr.open(on_main={PATH: "x" * 5_000_001})
    job = pr.review(bugs=[[finding()]])
    assert (job.outputs["findings"], "passes the limit" in job.stdout + job.stderr) == ("1", True)


@pytest.fixture
def edit(attractor, models, project):
    def run(*replies, settings="", attributes="label=Edit"):
        files = {"app.py": "", "lib/a.py": "", "docs/a.md": "", PATH: PLAYBOOK, "edit.dot": EDIT % attributes}
        commit(project, files | {".github/attractor.yml": settings})
        left = iter(replies)
        models.script = lambda request: next(left, Say(calls=[DONE]))
        ran = attractor("run", "edit.dot", **models.environment("anthropic"))
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran

    return run


def test_a_step_that_changes_code_hears_a_lesson_once_when_it_touches_the_path(edit, models):
    write = Call("write_file", {"path": "./lib/b.py", "content": "docs/a.md"})
    again = Call("read_file", {"path": "lib/a.py"})
    edit(Say(calls=[write, DONE]), Say(calls=[again, Call("bash", {"command": "cat docs/a.md"})]))
    first, second, third = models.requests  # the verdict that came with the edit did not count
    assert heard(first.prompt) == ["General", "Narrow"]
    assert [heard(text) for text in (second.results[0], *third.results)] == [["Library"], [], ["Prose"]]


@pytest.mark.campaign
def test_a_command_that_names_a_directory_in_one_word_brings_its_lesson(edit, models):
    edit(Say(calls=[Call("bash", {"command": "echo library"}), Call("bash", {"command": "cd lib && ls"})]))
    assert [heard(text) for text in models.requests[1].results] == [[], ["Library"]]


@pytest.mark.campaign
def test_a_delegate_and_its_parent_each_hear_it(edit, models):
    read = Say(calls=[Call("read_file", {"path": "lib/a.py"})])
    delegate = Say(calls=[Call("delegate", {"instruction": "Look."})])
    edit(delegate, read, Say("Seen."), read, attributes='tools="read_file, delegate"')
    told = [heard("".join(request.results)) for request in models.requests]
    assert told == [[], [], ["General", "Library"], [], ["Library"]]


@pytest.mark.campaign
def test_a_program_gets_all_that_fit_at_once(edit, project):
    edit(attributes='worker=command, worker_command="cat > got"')
    assert heard((project / "got").read_text()) == ["General", "Narrow", "Library", "Prose"]


def test_the_budget_keeps_the_narrowest_and_the_model_and_the_log_are_told(edit, models):
    ran = edit(settings="playbook: {max_tokens: 6}")
    assert heard(models.requests[0].prompt) == ["Narrow"]
    assert "left out for lack of room: 1." in models.requests[0].prompt
    assert "the one on line 2 of the playbook" in ran.stdout + ran.stderr


def test_a_drift_review_gets_the_lessons_of_its_documents(attractor, models, project):
    commit(project, drifts.PROJECT | {PATH: "## `README.md`\n- Prose.\n## `lib/`\n- Library.\n"})
    models.script = drifts.script()
    attractor("drift", **models.environment("anthropic"))
    assert {drifts.role(one) for one in models.requests if heard(one.prompt) == ["Prose"]} == {
        "read",
        "second_look",
    }


@pytest.mark.campaign
def test_the_issue_lane_gets_them(lane):
    lane.settle("", **{PATH: "## `NOTE`\n- Prose.\n"})
    lane.bind(replies=[act({"NOTE": "rough"}), act()])
    lane.label("note")
    assert heard(json.dumps(lane.models.requests[-1].body)) == ["Prose"]


@pytest.mark.campaign
def test_without_a_playbook_a_review_loads_only_the_declarations(pr, runner, models):
    pr.open()
    models.script = lambda request: Say(calls=[DONE])
    job = runner.job(pr.pull).run(command=[sys.executable, "-X", "importtime", "-m", "attractor"])
    loaded = {line.rpartition(".")[2] for line in job.stderr.splitlines() if "checks.playbook." in line}
    assert (loaded, "playbook" in json.dumps(models.requests[0].body)) == ({"nodes", "settings"}, False)
