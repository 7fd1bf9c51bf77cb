import asyncio
import os
import shutil

import pytest

from attractor.record.faults import Fault
from attractor.workspace.worktrees import Worktrees
from tests.repositories import commit, git

LINES = "".join(f"{number}\n" for number in range(1, 10))


@pytest.fixture
def fork(place):
    """Runs a command in each branch, then merges. Each call is a new start on the same run directory."""
    run = place.project / "run"

    def start(*, merge=True, sandboxed=True, directory=None, **commands):
        async def work(workspace):
            worktrees = Worktrees(workspace, run / "fork")

            async def branch(name):
                async with worktrees.branch(name) as copy:
                    return await place.sh(copy, commands[name])

            said = await asyncio.gather(*map(branch, commands))
            return await worktrees.merge(list(commands)) if merge else said

        return place.use(work, directory, private=[run], sandboxed=sandboxed)

    return start


def test_a_branch_has_the_checkout_as_it_stood_and_keeps_its_work_to_itself(project, fork, sandboxed):
    commit(project, {".gitignore": "node_modules/\nbuilt\n"})
    (project / "src/node_modules").mkdir()
    for name in ("a", "untracked", "built", "src/node_modules/m"):
        (project / name).write_text(f"{name}\n")
    look = "cat a untracked src/node_modules/m; test ! -e built; git status -s"
    expected = ["a\nuntracked\nsrc/node_modules/m\n M a\n?? untracked"]
    assert fork(one=f"{look}; echo one > a", merge=False, sandboxed=sandboxed) == expected
    assert (project / "a").read_text() == "a\n"
    (project / "a").write_text("later\n")
    assert fork(two=look, one="cat a", merge=False, sandboxed=sandboxed) == [*expected, "one"]
    stored = [path for path in (project / "run").rglob("*") if path.is_file()]
    assert not any(bytes(project) in path.read_bytes() for path in stored)


def test_a_branch_stands_at_the_checkouts_path_with_read_only_dependencies(project, fork):
    (project / ".venv").mkdir()
    command = "pwd; touch ../.venv/x || echo read-only; ls -A ../run; ls /proc/self/fd | xargs"
    assert fork(one=command, directory=project / "src", merge=False) == [f"{project}/src\nread-only\n0 1 2 3"]


def test_a_dependency_directory_that_became_a_link_shows_nothing(place, project, fork):
    (project / ".venv").mkdir()
    (place.home / "key").touch()
    fork(one="true", merge=False)
    (project / ".venv").rmdir()
    (project / ".venv").symlink_to(place.home)
    assert fork(one="ls .venv", merge=False) == [""]


@pytest.mark.parametrize("repository", [True, False])
def test_changes_of_every_kind_are_merged_into_the_files(place, fork, sandboxed, repository):
    project = place.project
    commit(project, {"text": LINES, "old/gone": "1", "was-file": "1", "was-dir/x": "1"})
    if not repository:
        shutil.rmtree(project / ".git")
    fork(one="true", merge=False, sandboxed=sandboxed)
    (project / "text").write_text(LINES.replace("5", "five"))
    conflicts = fork(
        one="sed -i s/1/one/ text; rm -r old was-file; mkdir was-file; touch was-file/x; echo x > same",
        two=r"sed -i s/9/nine/ text; ln -s text link; printf '\0' > 'é b'; echo x > same",
        three="chmod +x text; rm -r was-dir; echo 2 > was-dir",
        sandboxed=sandboxed,
    )
    assert conflicts == []
    assert (project / "text").read_text() == "one\n2\n3\n4\nfive\n6\n7\n8\nnine\n"
    assert (os.access(project / "text", os.X_OK), (project / "link").is_symlink()) == (True, True)
    names = {path.name for path in project.iterdir()} - {".git", "run"}
    assert names == {"text", "was-file", "was-dir", "same", "link", "é b"}
    assert ((project / "was-file/x").exists(), (project / "was-dir").read_text()) == (True, "2\n")


def test_conflicts_are_named_and_change_nothing(project, fork):
    conflicts = fork(
        one="echo one > a; rm src/b; echo 1 > new; touch both fine",
        two="echo two > a; echo 3 > src/b; echo 2 > new; mkdir both; touch both/x",
    )
    assert (conflicts, git(project, "status", "-s")) == (["a", "both", "new", "src/b"], "")
    assert (fork(two="true"), (project / "a").read_text()) == ([], "two\n")


def test_a_branchs_commits_arrive_as_changed_files(project, fork):
    assert fork(one="git mv a c; git commit -m Move; git config core.fsmonitor 'touch ran'") == []
    assert git(project, "status", "-s") == "D a\n?? c"


def test_a_merge_that_was_cut_short_is_finished_and_a_finished_one_is_not_repeated(
    project, fork, monkeypatch
):
    commit(project, {"a": LINES})
    fork(one="sed -i 1d a; ln -s a link; echo 3 > src/b", two="sed -i 9d a", merge=False)
    symlink = os.symlink

    def failing(target, name, *, dir_fd):
        if os.path.samestat(os.fstat(dir_fd), project.stat()):
            raise OSError("cut short")
        symlink(target, name, dir_fd=dir_fd)

    with monkeypatch.context() as patch:
        patch.setattr(os, "symlink", failing)
        with pytest.raises(Fault, match="cut short"):
            fork(one="true", two="true")
    assert fork(one="true", two="true") == []
    assert ((project / "link").read_text(), (project / "src/b").read_text()) == (LINES[2:-2], "3\n")
    (project / "a").write_text("later")
    assert (fork(one="true", two="true"), (project / "a").read_text()) == ([], "later")


def test_files_in_a_submodule_are_copied_and_merged(project, fork, tmp_path):
    commit(tmp_path / "library", {"l": "1\n"})
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "lib")
    assert fork(one="git status; echo 2 >> lib/l; touch lib/new") == []
    assert ((project / "lib/l").read_text(), (project / "lib/new").exists()) == ("1\n2\n", True)


def test_forks_nest(place, project, tmp_path, sandboxed):
    (project / "node_modules").mkdir()
    (project / "node_modules/m").write_text("3\n")
    run = tmp_path / "run"

    async def work(workspace):
        outer = Worktrees(workspace, run / "outer")
        async with outer.branch("a/..") as middle:
            await place.sh(middle, "git -c user.name=x -c user.email=x@x commit --allow-empty -m Middle")
            inner = Worktrees(middle, run / "outer/inner")
            async with inner.branch("b") as deepest:
                await place.sh(deepest, "git log --format=%s | cat - node_modules/m > new")
            assert (await inner.merge(["b"]), (project / "new").exists()) == ([], False)
        assert await outer.merge(["a/.."]) == []

    place.use(work, private=[run], sandboxed=sandboxed)
    assert (project / "new").read_text() == "Middle\nFirst\n3\n"


def test_commits_on_a_ref_that_a_branch_left_are_kept(project, fork, sandboxed, caplog):
    git(project, "config", "user.name", "Ada")
    git(project, "config", "user.email", "a@x")
    aside = "git switch -c side; echo 3 > a; git commit -am Aside; git switch main"
    fork(one=aside, two="echo 4 > a; git commit -am Merged", sandboxed=sandboxed)
    assert git(project, "log", "--format=%s", "--glob=refs/attractor/kept") == "Aside\nFirst"
    assert ["refs/heads/side" in message for message in caplog.messages] == [True]
