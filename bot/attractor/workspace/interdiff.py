"""What a change's author has altered since an earlier state of it, apart from what its base brought."""

import re
from collections import Counter
from dataclasses import replace

from attractor.workspace.diff import Change, FileDiff, Hunk, compared, in_batches
from attractor.workspace.repository import Repository

_EDIT = re.compile(r"((?:^[-+].*\n?)+)", re.MULTILINE)


async def altered(repository: Repository, change: Change, base: str, head: str) -> dict[str, FileDiff]:
    """`base` and `head` are the earlier state's. Line numbers are those of the change's present head."""
    if base == change.base:
        return await compared(repository, head, change.head)
    before = await compared(repository, base, head)
    listing = await repository.git.text("diff-tree", "-r", "-z", "--name-only", base, change.base)
    moved = set(listing.split("\0"))
    # Where the base has changed a file too, the two heads differ by more than the author's work.
    every = [*before.values(), *change.files.values()]
    mixed = {name for file in every if moved & (names := {file.path, file.old_path}) for name in names}
    files: dict[str, FileDiff] = {}
    for paths in in_batches({name for file in every for name in (file.path, file.old_path)} - mixed):
        files |= await compared(repository, head, change.head, *paths)
    for path in mixed & change.files.keys():
        if news := _new_hunks(change.files[path], before.get(path)):
            files[path] = news
    return dict(sorted(files.items()))


def _new_hunks(now: FileDiff, before: FileDiff | None) -> FileDiff | None:
    if before is None or now.binary or (now.modes[1] != before.modes[1] and now.modes[0] == before.modes[0]):
        return now
    was, made = _edits(*before.hunks), _edits(*now.hunks)
    if was == made:
        return None
    # An edit that was taken back shows in no hunk, and the others may have relied on it.
    if was - made and not made - was:
        return now
    new = made - was
    return replace(now, hunks=tuple(hunk for hunk in now.hunks if _edits(hunk) & new))


def _edits(*hunks: Hunk) -> Counter[tuple[str, str, str]]:
    """Each between the nearest lines that are not blank, since the same edit in another place is another."""
    edits: Counter[tuple[str, str, str]] = Counter()
    for hunk in hunks:
        runs = _EDIT.split(hunk.body)
        for above, edit, below in zip(runs[::2], runs[1::2], runs[2::2], strict=False):
            before, after = above.strip().rpartition("\n")[2], below.strip().partition("\n")[0]
            edits[before.strip(), edit.rstrip("\n"), after.strip()] += 1
    return edits
