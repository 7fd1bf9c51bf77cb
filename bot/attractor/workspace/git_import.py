"""Repeats in the user's repository what commands did to its copy, as far as that loses nothing."""

import os
from contextlib import suppress
from pathlib import Path

from attractor.workspace.git import Git, GitError
from attractor.workspace.git_directory import KEPT, GitDirectory, State, parse_refs
from attractor.workspace.git_export import Export
from attractor.workspace.git_progress import removal_of, write_notes

_REASON = "attractor: from the sandbox"


async def take_back(real: GitDirectory, now: State, before: Export, after: Export) -> list[str]:
    """Gives a sentence for each change that it refused."""
    git, refusals = real.git, []
    trees = parse_refs(await git.output("for-each-ref", "--format=%(refname) %(worktreepath)", "refs/heads"))
    elsewhere = {name for name, tree in trees.items() if tree and name != now.head}
    refs = dict(now.refs)
    checked_out = (before.head, before.rebasing) if before.head == now.head else ()
    for name, new in after.refs.items():
        old = before.refs.get(name)
        if new in (old, refs.get(name)):
            continue
        if name in elsewhere:
            objection: str | None = "it is checked out in another worktree"
        elif old != refs.get(name):
            objection = "it was changed outside the run meanwhile"
        else:
            objection = await _move(git, name, old, new, rewritable=name in checked_out)
        if objection:
            refusals.append(await _keep(git, name, new, objection))
        else:
            refs[name] = new
    if after.head != before.head:
        commit = after.refs.get(after.head) if "/" in after.head else after.head
        if now.head != before.head:
            return [*refusals, await _keep(git, "HEAD", commit, "it was changed outside the run meanwhile")]
        if "/" in after.head and after.head not in elsewhere and refs.get(after.head) == commit:
            await git.output("symbolic-ref", "-m", _REASON, "HEAD", after.head)
        elif commit:
            await git.output("update-ref", "-m", _REASON, "--no-deref", "HEAD", commit)
            if "/" in after.head:
                refusals.append(f"HEAD is detached at {commit[:12]}, since {after.head} can't be used.")
    if after.tree and (after.tree, after.conflicts) != (before.tree, before.conflicts):
        await _stage(git, real.own / "index", before, after)
    if after.notes not in (before.notes, now.notes):
        # On top of another commit than the command's, a merge would undo that commit's changes.
        moved = refs.get(after.head) != after.refs.get(after.head) and after.head == before.head
        if now.notes != before.notes or (
            after.notes and (moved or now.head not in (before.head, after.head))
        ):
            refusals.append(
                "The state of a merge, cherry-pick or revert was left as it was: "
                "the repository was changed outside the run meanwhile. Check `git status`."
            )
        else:
            write_notes(real.own, after.notes)
    return refusals


async def keep_leftovers(git: Git, last: Export) -> list[str]:
    """Gives a sentence for each thing that ends with the copy, and keeps the commits that it held."""
    unfinished = (
        "A command left a {} unfinished, and its remaining steps are lost. "
        "Check `git status`, return to your branch if HEAD is detached, and do the rest yourself."
    )
    worktree = "A command added the worktree {}, which git can no longer use. Move its files, or delete it."
    warnings = []
    for sentence, leftovers in ((unfinished, last.unfinished), (worktree, last.worktrees)):
        for name, commits in leftovers.items():
            kept = []
            for commit in commits:
                if not await git.output("for-each-ref", "--count=1", "--contains", commit):
                    kept.append(f"{KEPT}/{commit[:12]}")
                    await git.output("update-ref", kept[-1], commit)
            where = f" Its commits are kept as {', '.join(kept)}." if kept else ""
            warnings.append(sentence.format(name) + where)
    return warnings


async def stashes(git: Git) -> dict[str, str]:
    with suppress(GitError):
        return parse_refs(
            await git.output("log", "-g", "--no-show-signature", "--format=%H %gs", "refs/stash")
        )
    return {}


async def keep_stashes(git: Git, before: Export, after: Export) -> None:
    """A stash may be the only copy of the user's uncommitted work."""
    for commit, message in reversed(after.stashes.items()):
        if commit not in before.stashes:
            await git.output("update-ref", "--create-reflog", "-m", message or _REASON, "refs/stash", commit)


async def _move(git: Git, name: str, old: str | None, new: str, rewritable: bool) -> str | None:
    """Gives the objection, if it did not."""
    if old and name.startswith("refs/tags/"):
        return "a tag is never moved"
    try:
        if old and not rewritable and await git.answer("merge-base", "--is-ancestor", old, new) is None:
            return "only the checked-out branch may be rewritten"
        await git.output("update-ref", "--create-reflog", "--no-deref", "-m", _REASON, name, new, old or "")
    except GitError as error:
        return error.said
    return None


async def _keep(git: Git, name: str, commit: str | None, objection: str) -> str:
    said = f"{name} was left as it was: {objection}."
    if commit is None:
        return said
    await git.output("update-ref", f"{KEPT}/{commit[:12]}", commit)
    return f"{said} The run's version is {KEPT}/{commit[:12]}."


async def _stage(git: Git, index: Path, before: Export, after: Export) -> None:
    """Touches only the entries that changed, so what the user staged meanwhile stays."""
    assert after.tree
    written = index.stat().st_mtime_ns if index.exists() else None
    entries = b""
    if before.tree is None:
        await git.output("read-tree", "--reset", "-i", after.tree)
    else:
        listing = await git.output(
            "diff-tree", "-r", "-z", "--ignore-submodules=none", before.tree, after.tree
        )
        fields = listing.split(b"\0")
        changes = zip(map(bytes.split, fields[:-1:2]), fields[1::2], strict=True)
        entries = b"".join(b"%s %s\t%s\0" % (mode, blob, path) for (_, mode, _, blob, _), path in changes)
    if before.tree is None or after.conflicts != before.conflicts:
        added = b"".join(entry + b"\0" for entry in after.conflicts)
        entries = (removal_of(before.conflicts) if before.tree else b"") + entries + added
    await git.output("update-index", "-z", "--index-info", stdin=entries)
    if written:
        # Git saw no files, so it could not notice one that was edited in the second in which it was staged.
        os.utime(index, ns=(written, written))
