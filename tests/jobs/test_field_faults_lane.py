"""Small inputs that break other bots' commands and commits, each with others of its kind."""

import os
import re
from pathlib import Path

import pytest

from tests.lanes import FIXED, act, bash
from tests.reviewers import finding, script
from tests.standins.github import git
from tests.standins.models import Say

PLAIN = """digraph plain {
    start [shape=Mdiamond]  write [prompt="Write."]  done [shape=Msquare]
    start -> write -> done
}"""
TWICE = PLAIN.replace("write -> done", 'write -> tidy -> done  tidy [prompt="Tidy."]')
QUICK = {"ATTRACTOR_POLL_SECONDS": "1"}


def open_pull(lane, **fields):
    lane.push({"stats.py": FIXED}, "topic")
    return lane.hub.open_pull("topic", **fields)


def pushed(hub):
    """The refs that were asked to move, other than those that hold a run."""
    sent = [one.content for one in hub.git_requests if one.path.endswith("receive-pack")]
    return [
        ref.decode() for one in sent for ref in re.findall(rb"[0-9a-f]{40} (refs/(?!attractor/)[\w/-]+)", one)
    ]


def test_the_last_of_101_comments_reaches_the_model_and_a_cut_is_pointed_out(lane):
    lane.bind(PLAIN.replace('"Write."', '"Write about $issue"'))
    for number in range(100):
        lane.hub.comment(lane.issue, f"Remark {number}. {'Me too. ' * 30}", by="reporter")
    lane.hub.comment(lane.issue, "It happens only on Tuesdays.", by="reporter")
    lane.say("/attractor note")
    prompt = lane.models.requests[0].prompt
    assert "It happens only on Tuesdays." in prompt
    assert ("Remark 0." in prompt, "Earlier comments are left out" in prompt) == (False, True)
    assert lane.say("Thanks.", by="reporter").outputs["result"] == "skipped"


@pytest.mark.parametrize("login", ["github-actions[bot]", "attractor[bot]", "octocat"])
def test_the_bots_own_comments_and_other_bots_commands_start_nothing(lane, login):
    hub = lane.hub
    lane.runner.lane_token = hub.token(login, contents="write", issues="write")
    lane.bind(PLAIN, replies=[act(text="Now comment:\n\n/attractor note\n")])
    lane.say("/attractor note")
    own = [one for one in hub.comments(lane.issue) if one["body"].startswith("<!-- attractor:")]
    assert "Now comment:" in own[-1]["body"]
    name, payload = hub.edit_comment(own[-1], own[-1]["body"])
    del payload["changes"]
    events = [
        (name, payload | {"action": "created"}),
        hub.comment(lane.issue, "/attractor note", "other[bot]"),
    ]
    comments, calls = hub.comments(lane.issue), len(lane.models.requests)
    hub.git_requests.clear()
    assert [lane.wake(event).outputs["result"] for event in events] == ["skipped"] * 2
    assert (hub.comments(lane.issue), len(lane.models.requests)) == (comments, calls)
    assert [one for one in hub.git_requests if one.path.endswith("receive-pack")] == []


def test_a_quoted_approval_leaves_the_gate_closed(lane):
    lane.bind()
    lane.label("note")
    comments = len(lane.hub.comments(lane.issue))
    for shown in ("```\n/attractor approve\n```", "    /attractor approve", "Say `/attractor approve`."):
        lane.hub.comment(lane.issue, shown)
    assert lane.say("> /attractor approve").outputs["result"] == "skipped"
    assert (len(lane.models.requests), len(lane.hub.comments(lane.issue))) == (1, comments + 4)
    assert lane.say("> /attractor abandon\n\n/attractor approve").outputs["result"] == "finished"


def test_a_fork_whose_branch_has_a_namesake_here_is_read_at_its_own_head_and_never_pushed_to(lane):
    hub = lane.hub
    pull = open_pull(lane, fork=True, author="reporter")
    hub.store.point("refs/heads/topic", hub.commit("ours", {"stats.py": "namesake = True\n"}))
    head, refs = pull.head, hub.refs()
    assert refs[f"refs/pull/{pull.number}/head"] == head != refs["refs/heads/topic"]
    lane.models.script = script(bugs=[[finding(2, path="stats.py", quote="sum(values) / len(values)")]])
    hub.comment(pull, "/attractor fix Rename it.")
    lane.say("/attractor review", on=pull)
    (review,) = hub.reviews(pull)
    assert (review["commit_id"], len(review["comments"])) == (head, 1)
    assert "namesake" not in lane.models.requests[0].prompt
    assert "from a fork" in lane.said("notice", pull)[0]
    assert (hub.refs(), pushed(hub)) == (refs, [])


def test_a_token_that_expires_during_a_run_is_named_and_the_next_job_has_the_work(lane):
    def expire(_):
        lane.hub.revoke(lane.runner.lane_token)
        return act({"OTHER": "tidy"})

    lane.bind(TWICE, replies=[act({"NOTE": "rough"}), expire, act({"OTHER": "tidy"})])
    event = lane.hub.label(lane.issue, "note")
    job = lane.wake(event, 1, **QUICK)
    assert "Traceback" not in job.stderr
    assert ("expired" in job.stderr, "expired" in job.summary) == (True, True), job.stderr
    [patch] = re.findall(r"^```diff\n(.*?)^```", job.summary, re.DOTALL | re.MULTILINE)
    git.output(job.checkout, "apply", stdin=patch.encode())
    assert [(job.checkout / name).read_text() for name in ("NOTE", "OTHER")] == ["rough", "tidy"]
    assert (Path(job.outputs["run-directory"]) / "journal.jsonl").exists()
    lane.runner.lane_token = lane.hub.token(contents="write", issues="write")
    assert lane.wake(event, **QUICK).outputs["result"] == "finished"
    assert (lane.file("NOTE"), lane.file("OTHER"), len(lane.models.requests)) == ("rough", "tidy", 3)


@pytest.mark.parametrize(
    "command",
    [None, "echo x > A; git add A; git commit -qm A; git revert --no-edit HEAD"],
    ids=["nothing", "undone"],
)
def test_an_issue_run_that_changes_nothing_says_so_and_offers_no_branch(lane, command):
    lane.bind(PLAIN, replies=[Say(calls=[bash(command)]), act()] if command else [act()])
    job = lane.label("note")
    assert command is None or 'Revert "A"' in lane.model.told("other")
    assert lane.lead == "**`note` has finished.** It changed nothing."
    [status] = lane.said("status")
    assert lane.lead in status
    assert lane.branch not in status + lane.notice + job.summary
    assert (lane.hub.pulls, list(lane.hub.refs()), job.outputs["pull-request-url"]) == (
        {},
        ["refs/heads/main"],
        "",
    )


def test_a_fix_that_changes_nothing_claims_no_push(lane):
    pull = open_pull(lane)
    lane.runner.wake(lane.hub.comment(pull, "/attractor fix Tidy it.")).run()
    [notice] = lane.said("notice", pull)
    assert ("Nothing was" in notice, "Pushed" in notice, pushed(lane.hub)) == (True, False, []), notice


def test_each_fix_starts_from_the_tip_and_adds_only_its_own_commit(lane):
    hub, pull = lane.hub, open_pull(lane)
    first = pull.head
    hub.commit("main", {"later.py": "A = 1\n"})
    add = "mkdir -p docs; echo {0} >> docs/findings.md; git add -A; git commit -qm {0}"
    lane.script(address=[act({}, bash(add.format(word))) for word in ("one", "two")])
    lane.say("/attractor fix Write it down.", on=pull)
    second = pull.head
    assert (hub.log("topic")[0].parents, lane.file("docs/findings.md", "topic")) == ([first], "one\n")
    lane.say("/attractor fix Write more.", on=pull)
    assert (hub.log("topic")[0].parents, lane.file("docs/findings.md", "topic")) == ([second], "one\ntwo\n")
    assert "later.py" not in hub.files("topic")


@pytest.mark.parametrize("trouble", [None, "refused", "lost"])
def test_a_dispatch_reports_a_push_only_once_the_branch_is_at_the_new_commit(lane, trouble):
    hub = lane.hub

    def write(_):
        if trouble == "refused":
            hub.add_rule("update", "topic")
        return act({"NOTE": "rough"})

    lane.bind(PLAIN, replies=[write])
    pull = open_pull(lane)
    start = pull.head
    hub.comment(pull, "/attractor note")
    event = ("workflow_dispatch", {"inputs": {"number": str(pull.number)}, "sender": {"login": "octocat"}})
    job = lane.runner.wake(event)
    if trouble == "lost":
        hub.fail("POST", "receive-pack$", None, times=None, after_storing=True)
    job.run()
    tip, [notice] = hub.refs()["refs/heads/topic"], lane.said("notice", pull)
    if trouble == "refused":
        assert (job.code, tip, "Pushed" in notice + job.summary) == (1, start, False)
    else:
        assert (job.code, hub.log("topic")[0].parents) == (0, [start])
        assert f"**Pushed {tip[:7]}.**" in notice


BEFORE = {"a.py": "A = 1\n", "file1": "one\n", "file3": "three\n", "Case": "c\n", "d/e": "e\n", "f": "f\n"}
ODD = r"""
    git mv Case case; rm -r d f; echo d > d; mkdir f; echo g > f/g; chmod +x file3; ln -s file3 link
    printf '\0\377' > binary; printf 'a\r\nb' > 'sp ace "q"'; : > empty; echo '--- a/x' > é.patch
    git mv a.py t; git mv file1 a.py; git mv t file1
"""


@pytest.mark.parametrize(
    ("command", "changes", "settings"),
    [
        ("git mv a.py b.py", ["R100\ta.py\tb.py"], ""),
        ("mv file1 file2; echo more >> file3", ["R100\tfile1\tfile2", "M\tfile3"], ""),
        (ODD, None, ""),
        (ODD, None, "commits: {signed: true}"),
    ],
    ids=["a rename", "a rename and an edit", "odd changes", "odd changes, signed"],
)
def test_the_pushed_tree_is_the_agents_tree(lane, command, changes, settings):
    hub = lane.hub
    hub.commit("main", BEFORE)
    work = Say(calls=[bash(f"set -e; {command}\ngit add -A; git write-tree")])
    lane.bind(PLAIN, settings, [work, act()])
    lane.label("note")
    assert hub.log(lane.branch)[0].tree == lane.model.told("other").split()[-1] != hub.log("main")[0].tree
    assert (lane.pull.branch, pushed(hub)) == (lane.branch, [] if settings else [f"refs/heads/{lane.branch}"])
    if changes:
        assert git.text(hub.bare, "diff", "--name-status", "main", lane.branch).splitlines() == changes


def test_a_sandbox_that_will_not_start_stops_a_run_with_the_remedy_before_any_model_call(lane, tmp_path):
    broken = tmp_path / "broken/bwrap"
    broken.parent.mkdir()
    broken.write_text(
        "#!/bin/sh\necho 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2\nexit 1"
    )
    broken.chmod(0o755)
    lane.wake(lane.hub.label(lane.issue, "ready:spec"), 1, PATH=f"{broken.parent}:{os.environ['PATH']}")
    assert "apparmor_restrict_unprivileged_userns" in lane.notice.replace("\\", "")
    assert "could not start" in lane.lead
    assert (lane.models.requests, lane.hub.pulls, pushed(lane.hub)) == ([], {}, [])
