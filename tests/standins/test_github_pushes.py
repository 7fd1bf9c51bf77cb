"""The GitHub stand-in refuses the pushes that GitHub refuses, in its words."""

import re

import pytest

from tests.standins.github.clients import git

BRANCH = "attractor/issue-1"
REF = f"refs/heads/{BRANCH}"
WORKFLOW = ".github/workflows/ci.yml"


class Clone:
    def __init__(self, hub, directory):
        self.token = hub.token(contents="write")
        self.directory = hub.checkout(None, directory)

    def git(self, *arguments):
        return git(self.directory, *arguments, token=self.token)

    def commit(self, path="a.py", text="changed\n"):
        (self.directory / path).write_text(text)
        self.git("commit", "-am", "Change a file")

    def push(self, *arguments):
        return self.git("push", "origin", *(arguments or [f"HEAD:{REF}"]))


@pytest.fixture
def clone(hub, tmp_path):
    hub.commit("main", {"a.py": "a\n"})
    hub.commit("main", {WORKFLOW: "on: push\n"})
    return Clone(hub, tmp_path / "clone")


def test_a_workflow_file_needs_the_permission_unless_a_branch_has_it_already(hub, clone):
    clone.commit(WORKFLOW, "on: issues\n")
    words = f"(refusing to allow a GitHub App to create or update workflow `{WORKFLOW}` without `workflows`"
    with pytest.raises(RuntimeError, match=re.escape(words)):
        clone.push()
    with pytest.raises(RuntimeError):
        git(hub.bare, "cat-file", "-e", clone.git("rev-parse", "HEAD"))
    hub.commit("other", {WORKFLOW: "on: issues\n"})
    clone.push()
    clone.commit(WORKFLOW, "on: schedule\n")
    clone.token = hub.token(contents="write", workflows="write")
    clone.push()
    assert hub.files(BRANCH)[WORKFLOW] == b"on: schedule\n"


def test_each_rule_refuses_in_its_own_words_and_spares_other_refs(hub, clone):
    for rule in ("creation", "required_signatures"):
        hub.add_rule(rule, "attractor/*")
    hub.add_rule("commit_message_pattern", operator="regex", pattern="^fix: ")
    hub.add_rule("commit_author_email_pattern", bypass=True, operator="contains", pattern="nowhere")
    hub.add_rule("committer_email_pattern", "*", operator="contains", pattern="nowhere")
    clone.commit()
    both = (f"HEAD:{REF}", "HEAD:refs/attractor/issue-1")
    with pytest.raises(RuntimeError, match="atomic transaction failed"):
        clone.push("--atomic", *both)
    assert list(hub.refs()) == ["refs/heads/main"]
    with pytest.raises(RuntimeError, match=r"(?s)GH013.*declined due to repository rule") as refusal:
        clone.push(*both)
    assert re.findall(r"remote: - (.*\S)", str(refusal.value)) == [
        "Cannot create ref due to creations being restricted.",
        "Commits must have verified signatures.",
        "Commit message must match a given regex pattern: ^fix:",
    ]
    assert list(hub.refs()) == ["refs/attractor/issue-1", "refs/heads/main"]


def test_an_existing_branch_is_guarded_against_updates_rewrites_and_merges(hub, clone):
    hub.commit(BRANCH, {"b.py": "b\n"})
    for rule in ("update", "non_fast_forward", "required_linear_history", "creation"):
        hub.add_rule(rule)
    clone.commit()
    merge = clone.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-p", "HEAD^", "-m", "Merge")
    with pytest.raises(RuntimeError) as refusal:
        clone.push(f"+{merge}:{REF}")
    assert re.findall(r"remote: - (.*\S)", str(refusal.value)) == [
        "Cannot update this protected ref.",
        "Cannot force-push to this branch",
        "This branch must not contain merge commits.",
    ]


def test_deleting_a_branch_closes_its_pull_whose_commits_can_still_be_fetched(hub, clone):
    first = hub.commit(BRANCH, {"b.py": "b\n"})
    hub.commit(BRANCH, {"b.py": "c\n"})
    pull = hub.open_pull(BRANCH)
    clone.push(f":{REF}")
    assert pull.state == "closed"
    clone.git("fetch", "--depth=1", "origin", first)
    assert clone.git("show", f"{first}:b.py") == "b"
