"""The diff is the pull's own, whatever state the checkout is in."""

import re

import pytest

from tests.repositories import git
from tests.reviewers import AFTER, BEFORE, finding, open_pull, results, script
from tests.standins.github import Symlink
from tests.standins.models import Call


def files_shown(models):
    return re.findall(r"^File (.*)$", models.requests[0].prompt, re.MULTILINE)


def test_a_shallow_checkout_is_deepened_as_far_as_the_merge_base(hub, models, runner):
    pull = open_pull(hub)
    pull.state = "closed"  # so that the stand-in doesn't merge it anew for each commit
    for number in range(60):
        hub.commit("main", {"other.py": f"x = {number}\n"})
    pull.state = "open"
    hub.commit("topic", {"second.py": "y = 1\n"})
    assert runner.job(pull).run().code == 0
    assert files_shown(models) == ["app.py (changed)", "second.py (added)"]


def test_what_was_merged_in_from_the_base_is_not_reviewed(hub, models, runner):
    pull = open_pull(hub)
    hub.commit("main", {"other.py": "x = 1\n"})
    hub.merge("topic", "main")
    runner.job(pull).run()
    assert files_shown(models) == ["app.py (changed)"]


def test_reviewers_read_the_head_and_not_the_merge_commit_and_the_checkout_is_left_alone(hub, models, runner):
    pull = open_pull(hub)
    hub.commit("main", {"app.py": BEFORE.replace("value_100 = 100\n", "")})
    models.script = script(
        bugs=[[Call("grep", {"pattern": "^value_110"}), Call("bash", {"command": "git log --format=%H -1"})]]
    )
    job = runner.job(pull)
    merge = git(job.checkout, "rev-parse", "HEAD")
    job.run()
    assert results(models) == ["app.py:110:value_110 = 110", f"{pull.head}\n"]
    assert (git(job.checkout, "rev-parse", "HEAD"), git(job.checkout, "status", "--porcelain")) == (merge, "")


@pytest.mark.parametrize("checkout", [{"persist_credentials": True}, {"filter": "blob:none"}])
def test_other_kinds_of_checkout_work_too(hub, models, runner, checkout):
    pull = open_pull(hub, {"AGENTS.md": "Old guidance."})
    hub.commit("main", {"AGENTS.md": "New guidance."})
    assert runner.job(pull, **checkout).run().outputs["result"] == "reviewed"
    assert "New guidance." in models.requests[0].system


def test_odd_files_get_anchors_that_github_accepts(hub, models, runner):
    names = [
        "sp ace.py",
        'qu"ote.py',
        "café/日本.py",
        "-dash.py",
        ":colon.py",
        "new\nline.py",
        "a b/c[1]*.py",
    ]
    on_main = {"old.py": BEFORE, "gone.py": "a\n", "turns.py": "a\n", "crlf.py": b"a = 1\r\nb = 2\r\n"}
    on_branch = {name: f"x = {index}" for index, name in enumerate(names)} | {
        "old.py": None,
        "moved.py": AFTER.replace("value_5", "renamed_5", 1),
        "gone.py": None,
        "turns.py": Symlink("app.py"),
        "crlf.py": b"a = 1\r\nb = '\xe9'\x0c\r\nc = 3\r\n",
        "empty.py": "",
    }
    pull = open_pull(hub, on_main, on_branch)
    reports = [finding(1, path=name, quote=f"x = {index}") for index, name in enumerate(names)]
    reports += [finding(3, path="crlf.py", quote="c = 3"), finding(5, path="./moved.py", quote="renamed_5")]
    models.script = script(bugs=[reports])
    runner.job(pull).run()
    assert {comment["path"] for comment in hub.reviews(pull)[0]["comments"]} == {
        *names,
        "crlf.py",
        "moved.py",
    }
    assert {"moved.py (renamed from old.py)", "turns.py (changed, now a symbolic link)"} <= set(
        files_shown(models)
    )
