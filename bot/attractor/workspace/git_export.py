"""Asks a git directory that commands have used what it holds. That happens in the sandbox."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from attractor.record.faults import Fault
from attractor.workspace.checkout import Shell
from attractor.workspace.files import FileRefused
from attractor.workspace.git import MAX_SECONDS, Git
from attractor.workspace.git_directory import parse_refs

_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_REF = re.compile(r"refs/(heads|tags)/[^\0- ]+")
_PACK_HEADER_BYTES = 12

# Objects are packed for what was listed, since another shell may move the refs meanwhile.
_SCRIPT = """
git() { command git -c core.fsmonitor=false -c core.hooksPath=/dev/null -c core.splitIndex=false "$@"; }
git for-each-ref --format='%(refname) %(objectname)' refs/heads refs/tags > /tmp/refs || exit
{ git symbolic-ref --quiet HEAD || git rev-parse HEAD; } > /tmp/head || exit
git log --walk-reflogs --format='%H %gs' refs/stash -- > /tmp/stashes 2> /dev/null
{ cp "$GIT_DIR/index" /tmp/index && GIT_INDEX_FILE=/tmp/index git write-tree --missing-ok; } > /tmp/tree 2>&1
{ cut -d' ' -f2 /tmp/refs; cut -d' ' -f1 /tmp/head /tmp/stashes /tmp/tree; } | grep -Ex '[0-9a-f]{40,64}' |
    cat - /tmp/known | git pack-objects --quiet --revs --local --missing=allow-any --stdout > /tmp/pack
"""


@dataclass(frozen=True)
class Export:
    head: str
    """The full name of the checked-out branch, or a commit's id."""
    refs: dict[str, str]
    """Branches and tags."""
    tree: str | None
    """What is staged. None while there are conflicts."""
    stashes: dict[str, str]
    """The message of each, newest first."""


async def bring_over(shell: Shell, directory: str, known: Iterable[str], real: Git) -> Export:
    """Stores the new objects in the real repository. A command decides every answer, so each is checked."""
    scratch = shell.scratch_files
    scratch.write("known", "".join(f"^{target}\n" for target in known).encode())
    seen = await shell.run(["sh", "-c", _SCRIPT], MAX_SECONDS, variables={"GIT_DIR": directory})
    if seen.exit_code != 0:
        raise Fault(" ".join(seen.output.split())[:500] or "git did not finish")
    try:
        head, tree = (os.fsdecode(scratch.read(name).strip()) for name in ("head", "tree"))
        refs, stashes = parse_refs(scratch.read("refs")), parse_refs(scratch.read("stashes"))
        with scratch.open("pack") as pack:
            if any(os.pread(pack.fileno(), _PACK_HEADER_BYTES, 0)[-4:]):  # the number of objects
                await real.output("index-pack", "--strict", "--stdin", stdin=pack)
    except FileRefused as refused:
        raise Fault(str(refused)) from None
    if not _ID.fullmatch(head) and not (_REF.fullmatch(head) and head.startswith("refs/heads/")):
        raise Fault("HEAD is neither a branch nor a commit")
    export = Export(
        head,
        {name: target for name, target in refs.items() if _REF.fullmatch(name) and _ID.fullmatch(target)},
        tree if _ID.fullmatch(tree) else None,
        {
            target: message.replace("\0", "")[:500]
            for target, message in stashes.items()
            if _ID.fullmatch(target)
        },
    )
    tips = filter(_ID.fullmatch, (head, tree, *export.refs.values(), *export.stashes))
    whole = ("rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin", "--not", "--all")
    await real.output(*whole, stdin="".join(f"{tip}\n" for tip in tips).encode())
    return export
