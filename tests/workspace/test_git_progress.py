"""Operations that span commands. Each `place.run` is a process of its own, as after a resume."""

import pytest

from attractor.record.faults import Fault
from tests.repositories import commit, git

KEPT = "--glob=refs/attractor/kept"
RESOLVE = "echo resolved > a; git add a; export GIT_EDITOR=true"


@pytest.fixture(autouse=True)
def diverged(project):
    """Branch o, which conflicts with main in the file a."""
    git(project, "switch", "-c", "o")
    commit(project, {"a": "theirs\n"}, "Theirs")
    git(project, "switch", "main")
    commit(project, {"a": "ours\n"}, "Ours")


def subjects(project, *revisions):
    return git(project, "log", "--format=%s", *revisions).split("\n")


@pytest.mark.parametrize("options", ["", "--no-commit -s ours"])
def test_a_merge_in_progress_outlasts_the_process(place, project, options):
    place.run(f"git merge {options} -m Joined o || true")
    assert git(project, "status", "-s") == ("" if options else "UU a")
    assert place.run(f"git status -s; {RESOLVE}; git commit -q") == ("" if options else "UU a")
    assert git(project, "rev-parse", "HEAD^2") == git(project, "rev-parse", "o")
    assert (subjects(project)[0], git(project, "status", "-s"), place.warnings) == ("Joined", "", [])
    assert not (project / ".git/MERGE_HEAD").exists()


def test_a_command_finishes_the_users_merge(place, project):
    git(project, "merge", "--no-commit", "-s", "ours", "o")
    place.run("git commit -m Joined")
    assert git(project, "rev-parse", "HEAD^2") == git(project, "rev-parse", "o")
    assert not (project / ".git/MERGE_HEAD").exists()


@pytest.mark.parametrize(("verb", "target"), [("cherry-pick", "o"), ("revert", "o"), ("merge", "o")])
@pytest.mark.parametrize("end", ["--continue", "--abort"])
def test_a_conflict_can_be_resolved_or_given_up_later(place, project, verb, target, end):
    place.run(f"git {verb} {target} || true")
    place.run(f"{RESOLVE}; git {verb} {end}")
    assert (subjects(project)[0] == "Ours") == (end == "--abort")
    assert (git(project, "status").count("\n"), place.warnings) == (1, [])


def test_a_merge_head_that_is_no_id_is_not_taken(place, project):
    with pytest.raises(Fault, match="MERGE_HEAD"):
        place.run("echo 'ref: refs/heads/o' > .git/MERGE_HEAD")
    assert not (project / ".git/MERGE_HEAD").exists()


def test_a_rebase_across_two_commands_rewrites_the_branch(place, project):
    async def work(workspace):
        await place.sh(workspace, "git rebase main || true")
        await place.sh(workspace, f"{RESOLVE}; git rebase --continue")

    git(project, "switch", "o")
    place.use(work)
    assert (git(project, "status", "-sb"), place.warnings) == ("## o", [])
    assert subjects(project) == ["Theirs", "Ours", "First"]


def test_an_unfinished_rebase_is_reported_and_its_commits_and_autostash_are_kept(place, project):
    place.run("echo 3 > src/b; git rebase --autostash -X theirs --exec false o || true")
    [warning] = place.warnings
    assert "rebase unfinished" in warning
    assert {"Ours", "On main: autostash"} <= set(subjects(project, "--no-walk", KEPT))
    assert not (project / ".git/rebase-merge").exists()


def test_a_run_does_not_begin_during_the_users_rebase(place, project):
    (project / ".git/rebase-merge").mkdir()
    with pytest.raises(Fault, match="Finish or abort"):
        place.run("true")


@pytest.mark.parametrize("how", ["-b x", "--detach"])
def test_an_added_worktree_is_reported_and_its_commit_is_kept(place, project, how):
    async def work(workspace):
        await place.sh(workspace, f"git worktree add wt {how}")
        await place.sh(workspace, "git -C wt commit --allow-empty -m Aside")

    place.use(work)
    [warning] = place.warnings
    assert (f"{project}/wt" in warning, "Aside" in subjects(project, "--all")) == (True, True)
