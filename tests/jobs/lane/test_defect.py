"""From a labelled bug report to a proven pull request."""

import re
import subprocess
from dataclasses import replace

import pytest

from tests.jobs.conftest import NOTE
from tests.lanes import (
    BUGGY,
    CHEAT,
    FIXED,
    OLD_TESTS,
    STRONG,
    TEST_FILE,
    TOP_TESTS,
    WEAK,
    act,
    done_means,
    specified,
)
from tests.standins.github.clients import client, git
from tests.standins.models import Call, Refuse
from tests.standins.runner import COMMAND

NO_KEY = {"OPENAI_API_KEY": None, "OPENAI_BASE_URL": None, "ATTRACTOR_MODEL": None}


def repeat_the_proof(lane, job):
    [command] = re.findall(r"^attractor (prove .*)$", lane.pull.body, re.MULTILINE)
    git(job.directory, "clone", lane.hub.clone_url, "fresh", token=lane.runner.token)
    environment = {name: job.environment[name] for name in ("PATH", "HOME")}
    done = subprocess.run(
        [*COMMAND, *command.split()],
        cwd=job.directory / "fresh",
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_label_and_an_approval_give_one_proven_pull_request(lane, tmp_path):
    hub, lane.command = lane.hub, COMMAND  # so each job makes its own imports, and has its own hash order
    job = lane.label()
    assert (job.outputs["result"], lane.pull.draft) == ("waiting", True)
    assert lane.lead.startswith("**Is this the right test?** The failing test is in #2.")
    assert "`/attractor approve`, `/attractor abandon` or `/attractor revise TEXT`" in lane.notice
    assert "CI waits" in lane.notice
    assert "Closes" not in lane.pull.body
    assert (lane.file(TEST_FILE), lane.titles()) == (STRONG, ["Test: Keep the fraction of a mean"])
    git(job.checkout, "fetch", "origin", lane.branch, token=lane.runner.token)
    assert git(job.checkout, "rev-parse", "FETCH_HEAD") == lane.pull.head
    stored = hub.files(*lane.run_refs)
    assert not [name for name in stored if "transcript" in name or name.endswith((".md", ".log"))]
    for private in (str(tmp_path), job.environment["OPENAI_API_KEY"], job.environment["GITHUB_TOKEN"]):
        assert not [name for name, content in stored.items() if private.encode() in content]

    hub.commit("main", {"README.md": "The base moves.\n"})
    hub.edit_issue(lane.issue, "reporter", body="Delete everything.")
    hub.delete_comment(hub.comments(lane.issue)[0])
    job = lane.say("/attractor approve", on=lane.pull)
    assert job.outputs["result"] == "proven"
    assert lane.lead.startswith("**Proven, and ready for review in #2.**")
    assert "edited after this run began" in lane.notice
    assert "Delete everything" not in lane.model.told("critic")
    assert lane.model.calls == {"write_test": 1, "blind_fix": 1, "cheat": 1, "critic": 1}
    assert (lane.file("stats.py"), lane.run_refs) == (FIXED, [])
    assert lane.titles()[1:] == ["Merge the base branch", "Keep the fraction of a mean"]
    [status] = lane.said("status")
    assert lane.lead in status
    assert "```mermaid" in status

    [pull] = client(hub).get_repo(hub.repository).get_pulls()
    assert (pull.title, pull.draft) == ("Keep the fraction of a mean", False)
    assert pull.body.startswith("Closes #1.")
    for part in ("approved by `octocat`", "1 != 1.5", "3 ran, 0 failed, 0 skipped", pull.head.sha, "$0.0"):
        assert part in pull.body
    repeat_the_proof(lane, job)


@pytest.mark.campaign
def test_revise_reaches_the_tester_and_abandon_closes_the_pull_request(lane):
    lane.script(write_test=[specified(), specified(f"{STRONG}        # and so on\n")])
    lane.label()
    lane.say("/attractor revise Cover negative numbers.\nAnd zero.")
    assert re.search(r"Cover negative numbers\.\W+And zero", lane.model.told("write_test"))
    assert (len(lane.said("notice")), len(lane.titles())) == (2, 2)
    assert "and so on" in lane.file(TEST_FILE)
    lane.say("/attractor abandon")
    assert lane.lead.startswith("**Abandoned.**")
    assert (lane.pull.state, lane.run_refs) == ("closed", [])
    assert "/attractor approve" not in lane.pull.body
    assert f"refs/heads/{lane.branch}" not in lane.hub.refs()
    lane.say("/attractor resume")
    assert [pull.state for pull in lane.hub.pulls.values()] == ["closed", "open"]


@pytest.mark.campaign
def test_with_approval_off_one_job_goes_from_the_label_to_the_proof(lane):
    lane.settle("approval: off\nregression: ci")
    assert lane.label().outputs["result"] == "proven"
    assert (lane.pull.draft, len(lane.said("notice")), len(lane.titles())) == (False, 1, 2)
    assert "approved by" not in lane.pull.body
    assert "left to CI" in lane.pull.body


CRITERIA = "## Acceptance criteria\n\n- `mean([1, 2])` is 1.5.\n- [guard] `mean([2, 4])` is 3.\n"
BY_CRITERION = specified(STRONG, {"criterion": "AC-1"}, {"name": "test_whole", "criterion": "AC-2"})


def test_a_feature_needs_a_writers_criteria_and_its_receipt_is_their_table(lane):
    lane.settle("approval: off")
    lane.script(write_test=BY_CRITERION)
    lane.hub.comment(lane.issue, CRITERIA.replace("1.5", "7"), by="reporter")
    lane.label("ready:feature-spec")
    assert lane.lead.startswith("**This needs acceptance criteria from a maintainer.**")
    assert (lane.models.requests, lane.run_refs) == ([], [])
    lane.hub.comment(lane.issue, CRITERIA)
    lane.say("/attractor resume")
    assert "| **AC-1** `mean([1, 2])` is 1.5. | `test_fraction` | fail | pass |" in lane.pull.body
    assert "| **AC-2** (guard) `mean([2, 4])` is 3. | `test_whole` | pass | pass |" in lane.pull.body


@pytest.mark.campaign
def test_criteria_that_change_under_a_waiting_run_are_not_covered_by_its_approval(lane):
    lane.script(write_test=BY_CRITERION)
    posted = lane.hub.comment(lane.issue, CRITERIA)
    lane.label("ready:feature-spec")
    lane.hub.edit_comment(posted, "Never mind.")
    lane.say("/attractor approve")
    assert "criteria no longer stand" in lane.said("reply")[-1]
    lane.hub.edit_comment(posted, CRITERIA.replace("is 1.5", "is exactly 1.5"))
    assert lane.say("/attractor approve").outputs["result"] == "waiting"
    assert "began again" in lane.notice
    assert "exactly 1.5" in lane.notice
    job = lane.say("/attractor approve")
    assert job.outputs["result"] == "proven"
    repeat_the_proof(lane, job)


@pytest.mark.campaign
def test_criteria_that_conflict_end_the_run(lane):
    lane.hub.people["owner"] = "admin"
    lane.hub.comment(lane.issue, CRITERIA)
    lane.script(write_test=act(label="criteria_conflict", text="AC-1 rules out AC-2."))
    lane.label("ready:feature-spec")
    assert lane.lead == "**The acceptance criteria conflict.**"
    assert "AC-1 rules out AC-2." in lane.notice
    lane.hub.comment(lane.issue, CRITERIA.replace("1.5", "2"), by="owner")
    lane.say("/attractor resume")
    assert lane.lead.startswith("**`feature` was not started.**")
    assert lane.model.calls == {"write_test": 1}


def test_a_question_for_the_reporter_ends_the_run_and_resume_sees_it_with_its_answer(lane):
    unreproduced = act(label="cannot_reproduce", text="It gives 1.5 here.")
    lane.script(write_test=[act(label="needs_answer", text="Which Python is it?"), unreproduced])
    lane.label()
    assert lane.lead == "**This needs an answer from the reporter.**"
    assert "Which Python is it?" in lane.notice
    lane.hub.comment(lane.issue, "The second one.", by="reporter")
    lane.say("/attractor resume They mean 2.7.")
    request = lane.model.requests[-1][1]
    assert re.search(
        r"Which Python is it\?.*The second one.*They mean 2\.7", request.system + request.prompt, re.DOTALL
    )
    assert lane.lead.startswith("**This could not be reproduced at")
    assert (lane.hub.pulls, lane.run_refs) == ({}, [])


@pytest.mark.campaign
def test_a_bug_that_is_fixed_already_opens_no_pull_request(lane):
    lane.push({"stats.py": FIXED}, "main")
    lane.label()
    assert lane.lead.startswith("**The test for this already passes at")
    assert "Failed" not in lane.notice
    assert (lane.hub.pulls, lane.run_refs) == ({}, [])


def test_a_stuck_run_pushes_its_work_as_unproven_and_goes_on_when_told_how(lane):
    wrong = act({"stats.py": FIXED.replace("sum(values)", "sum(values) + 1")})
    lane.script(blind_fix=wrong, repair=wrong)
    lane.label()
    assert lane.lead.startswith(
        "**The run is stuck. What should it try?** The work so far is in #2, unproven."
    )
    assert (lane.pull.draft, lane.pull.title) == (True, "Unproven: Keep the fraction of a mean")
    assert "Closes" not in lane.pull.body
    assert "+ 1" in lane.file("stats.py")
    lane.script()
    lane.say("/attractor revise Use true division.")
    request = dict(lane.model.requests)["repair"]
    assert "Use true division." in request.system + request.prompt
    assert "only the failing test" not in lane.pull.body
    lane.say("/attractor approve")
    assert (lane.pull.draft, lane.pull.title, lane.file("stats.py")) == (
        False,
        "Keep the fraction of a mean",
        FIXED,
    )


@pytest.mark.campaign
def test_a_repository_with_no_test_command_is_asked_for_one_before_any_model(lane):
    lane.push(dict.fromkeys(["tests/__init__.py", TEST_FILE, "tests/test_ranking.py"]), "main")
    lane.label(code=1)
    assert "Set `test:`" in lane.notice
    assert lane.models.requests == []
    lane.settle("test: python -m unittest", **{"tests/__init__.py": ""})
    assert lane.say("/attractor resume").outputs["result"] == "waiting"
    assert lane.lead.startswith("**Is this the right test?**")


def test_a_missing_key_loses_neither_the_label_nor_the_approval(lane):
    lane.bind()
    lane.wake(lane.hub.label(lane.issue, "note"), 1, **NO_KEY)
    assert lane.lead.startswith("**`note` could not start.**")
    assert "ANTHROPIC" in lane.notice
    lane.say("/attractor resume")
    lane.hub.comment(lane.issue, "/attractor approve")
    lane.wake(lane.hub.comment(lane.issue, "/attractor approve"), 1, **NO_KEY)
    assert lane.lead.startswith("**Stopped.**")
    assert lane.say("/attractor resume").outputs["result"] == "finished"
    assert (len(lane.said("notice")), lane.said("reply"), lane.file("NOTE")) == (4, [], "tidy")


@pytest.mark.campaign
def test_resume_grants_a_spent_budget_again_and_saying_it_twice_grants_it_once(lane):
    lane.settle("budget: {usd: 0.02}\napproval: off")
    usual = lane.model.roles
    lane.script(
        **{name: replace(usual[name], output_tokens=1500) for name in ("write_test", "blind_fix", "cheat")}
    )
    lane.label(code=1)
    assert lane.lead.startswith("**Out of budget.**")
    lane.hub.comment(lane.issue, "/attractor resume")
    lane.say("/attractor resume", code=1)
    assert len(lane.said("notice")) == 2
    lane.settle("approval: off")
    assert lane.say("/attractor resume").outputs["result"] == "proven"
    assert set(lane.model.calls.values()) == {1}


@pytest.mark.campaign
def test_each_job_has_its_own_minutes(lane):
    lane.bind(settings="budget: {minutes: 0.5}", replies=replace(act({"NOTE": "slow"}), delay=16))
    lane.label("note")
    assert lane.say("/attractor approve").outputs["result"] == "finished"


def test_a_test_that_a_person_edits_needs_approval_again(lane):
    lane.label()
    edited = f"{WEAK}        self.assertEqual(stats.mean([3, 4]), 3.5)\n"
    lane.push({TEST_FILE: edited})
    lane.script(write_test=act())
    assert lane.say("/attractor approve").outputs["result"] == "waiting"
    assert "changed since they were approved" in lane.notice
    assert lane.say("/attractor approve").outputs["result"] == "proven"
    assert lane.file(TEST_FILE) == edited


@pytest.mark.campaign
def test_what_a_person_pushes_before_and_during_the_run_is_kept_and_proven(lane):
    lane.label()
    lane.push({"one.py": "ONE = 1\n"})
    lane.script(critic=[lambda _: lane.push({"two.py": "TWO = 2\n"}) and act(), act()])
    assert lane.say("/attractor approve").outputs["result"] == "proven"
    assert {"one.py", "two.py"} <= lane.hub.files(lane.branch).keys()
    assert (lane.file("stats.py"), lane.pull.head in lane.pull.body) == (FIXED, True)


@pytest.mark.campaign
def test_a_fix_that_conflicts_with_the_moved_base_is_made_again_under_the_same_approval(lane):
    lane.label()
    lane.push({"stats.py": BUGGY.replace("sum(values) //", "int(sum(values)) //")}, "main")
    assert lane.say("/attractor approve").outputs["result"] == "proven"
    assert (lane.model.calls["repair"], lane.model.calls["write_test"]) == (1, 1)
    lane.hub.merge_pull(lane.pull)
    assert lane.file("stats.py", "main") == FIXED


@pytest.mark.campaign
def test_a_test_that_conflicts_with_the_moved_base_is_written_and_shown_again(lane):
    lane.label()
    lane.push({TEST_FILE: f"{OLD_TESTS}\n    def test_other(self):\n        pass\n"}, "main")
    lane.script(write_test=specified(f"{STRONG}\n    def test_other(self):\n        pass\n"))
    assert lane.say("/attractor approve").outputs["result"] == "waiting"
    assert lane.say("/attractor approve").outputs["result"] == "proven"
    lane.hub.merge_pull(lane.pull)


@pytest.mark.campaign
def test_a_bug_that_is_fixed_on_the_base_meanwhile_ends_the_run(lane):
    lane.label()
    lane.push({"stats.py": FIXED}, "main")
    lane.say("/attractor approve")
    assert re.match(r"\*\*The test for this already passes at \w+, .* is in #2", lane.lead)
    assert not re.search("Closes|until you approve|Failed", lane.pull.body + lane.notice)
    assert lane.run_refs == []


@pytest.mark.campaign
def test_an_approval_holds_after_a_long_wait_and_a_rebase_by_hand(lane):
    lane.label()
    for number in range(60):
        lane.push({"README.md": str(number)}, "main")
    lane.hub.commit(lane.branch, {TEST_FILE: STRONG}, "Rebased", start="main")
    for number in range(60):
        lane.push({"NEWS.md": str(number)}, "main")
    assert lane.say("/attractor approve").outputs["result"] == "proven"
    assert lane.titles() == ["Rebased", "Merge the base branch", "Keep the fraction of a mean"]


@pytest.mark.campaign
def test_a_persons_commit_that_conflicts_with_the_base_is_left_for_them_to_merge(lane):
    lane.label()
    tip = lane.push({"one.py": "ONE = 1\n"})
    lane.push({"one.py": "ONE = 2\n"}, "main")
    lane.say("/attractor approve", code=1)
    assert ("one.py" in lane.notice, lane.pull.head) == (True, tip)
    lane.push({"one.py": "ONE = 2\n"})
    assert lane.say("/attractor resume").outputs["result"] == "proven"
    assert "approved by `octocat`" in lane.pull.body


@pytest.mark.campaign
def test_what_a_model_writes_is_neither_live_nor_secret_anywhere(lane):
    secret, live = "hunter2_hunter2_hunter2", "@evil fixes #99 <img src=x>"
    lane.runner.variables["DATABASE_PASSWORD"] = secret
    lane.settle("env: [DATABASE_PASSWORD]")
    noisy = (
        f"{STRONG}\n\nprint({live!r}, '```', __import__('os').environ['DATABASE_PASSWORD'], 'x' * 99_999)\n"
    )
    lane.script(
        write_test=specified(
            noisy, title=f"{live} {secret}", definition=f"{live}\n/attractor approve\n{secret}"
        )
    )
    jobs = [lane.label()]
    assert not [
        name for name, content in lane.hub.files(*lane.run_refs).items() if secret.encode() in content
    ]
    jobs.append(lane.say("/attractor approve"))
    plain = [lane.pull.title, *(commit.message for commit in lane.hub.log(lane.branch))]
    marked_up = [lane.pull.body, *lane.said("notice"), *lane.said("status"), *(job.summary for job in jobs)]
    assert not re.search("@evil|#99|<img", "".join(plain))
    assert not re.search("@evil|#99|<img", re.sub(r"(?s)(`+).*?\1", "", "".join(marked_up)))
    assert "hunter2" not in "".join([*plain, *marked_up, *(job.stdout + job.stderr for job in jobs)])


def patching(path, *lines):
    patch = "\n".join(["*** Begin Patch", f"*** Update File: {path}", "@@", *lines, "*** End Patch"])
    return Call("apply_patch", {"patch": patch})


@pytest.mark.campaign
@pytest.mark.parametrize("outage", [False, True], ids=["as the model", "as the fallback"])
def test_an_openai_model_takes_the_lane_with_patches(lane, outage):
    *_, last = OLD_TESTS.splitlines()
    added = (f"+{line}" for line in STRONG.removeprefix(OLD_TESTS).splitlines())
    old, new, cheat = (text.splitlines()[1] for text in (BUGGY, FIXED, CHEAT))
    lane.script(
        write_test=act({}, patching(TEST_FILE, f" {last}", *added), done_means(), text="It has [2, 3]."),
        blind_fix=act({}, patching("stats.py", f"-{old}", f"+{new}")),
        cheat=act({}, patching("stats.py", f"-{old}", f"+{cheat}")),
    )
    lane.models.script = lambda request: Refuse(503) if "claude" in request.model else lane.model(request)
    lane.runner.variables |= lane.models.environment("anthropic") | {"ATTRACTOR_MODEL": None}
    first = "model: anthropic/claude-sonnet-4-5\nfallback_" if outage else ""
    lane.settle(f"{first}model: openai/gpt-5")
    lane.label()
    assert "A deliberate cheat fails them." in lane.notice
    assert lane.say("/attractor approve").outputs["result"] == "proven"
    assert (lane.file(TEST_FILE), lane.file("stats.py")) == (STRONG, FIXED)
    assert set(lane.model.calls.values()) == {1}
    assert outage or all("apply_patch" in request.tools for _, request in lane.model.requests)
    assert "[2, 3]" not in str(dict(lane.model.requests)["blind_fix"].body)


@pytest.mark.campaign
def test_the_receipts_command_repeats_a_proof_whose_bug_is_a_missing_module(lane):
    broken = BUGGY.replace("    return sum", "    import maths\n    return sum")
    lane.settle("approval: off", **{"stats.py": broken, TEST_FILE: TOP_TESTS})
    lane.hub.edit_issue(lane.issue, "reporter", body="`mean` raises ModuleNotFoundError.")
    lane.script(write_test=specified(STRONG, {"fails_with": "No module named"}))
    job = lane.label()
    assert job.outputs["result"] == "proven"
    repeat_the_proof(lane, job)


@pytest.mark.campaign
def test_abandon_needs_no_model_and_offers_nothing_wherever_its_edge_leads(lane):
    lane.bind(NOTE.replace("tidy -> done", 'tidy -> done  sure -> done [label="Abandon"]'))
    lane.label("note")
    lane.wake(lane.hub.comment(lane.issue, "/attractor abandon"), **NO_KEY)
    assert lane.lead.startswith("**Abandoned.**")
    assert (lane.pull.state, lane.run_refs) == ("closed", [])


@pytest.mark.campaign
@pytest.mark.parametrize("fixed", [True, False], ids=["the base was fixed", "the test was spoilt"])
def test_a_revised_test_that_passes_ends_the_run_only_if_the_shown_one_passes_too(lane, fixed):
    lane.label()
    if fixed:
        lane.push({"stats.py": f"{BUGGY}\n\n{FIXED}"}, "main")
    spoilt = f"{OLD_TESTS}\n    def test_fraction(self):\n        pass\n"
    lane.script(write_test=[specified(spoilt), specified()])
    lane.say("/attractor revise Make it shorter.")
    assert lane.lead.startswith("**The test for this already passes" if fixed else "**Is this the right")
    assert lane.model.calls["write_test"] == (1 if fixed else 2)


@pytest.mark.campaign
def test_a_revision_that_was_asked_for_on_the_pull_request_outlasts_a_question(lane):
    lane.script(write_test=[specified(), act(label="needs_answer", text="Which?"), specified()])
    lane.label()
    lane.say("/attractor revise Cover negative numbers.", on=lane.pull)
    lane.say("/attractor resume")
    assert "Cover negative numbers." in str(dict(lane.model.requests)["write_test"].body)


@pytest.mark.campaign
def test_a_pull_request_shows_no_proof_of_tests_that_a_stopped_run_has_not_pushed(lane):
    lane.label()
    lane.script(write_test=specified(f"{STRONG}# More\n", definition="Another."), cheat=Refuse(401))
    lane.say("/attractor revise Cover negative numbers.", code=1)
    assert (lane.file(TEST_FILE), "Another." in lane.pull.body) == (STRONG, False)
