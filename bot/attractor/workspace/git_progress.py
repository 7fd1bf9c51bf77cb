"""What git remembers of a merge, cherry-pick or revert in progress. None of it can name a program."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from attractor.record.faults import Fault

_POINTERS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_AUTOSTASH")
NOTES = (*_POINTERS, "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG")
TO_DO_LISTS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or `git am`",
    "sequencer": "series of cherry-picks or reverts",
}
"""These directories can hold commands, so they are never carried."""

_IDS = re.compile(rb"(?:(?:[0-9a-f]{40}|[0-9a-f]{64})(?:\n|\Z))+")
_CONFLICT = re.compile(rb"(?:100644|100755|120000|160000) (?:[0-9a-f]{40}|[0-9a-f]{64}) [123]\t[^\0]+")


def read_notes(directory: Path) -> dict[str, bytes]:
    files = (directory / name for name in NOTES)
    return {file.name: file.read_bytes() for file in files if file.is_file() and not file.is_symlink()}


def write_notes(directory: Path, notes: Mapping[str, bytes]) -> None:
    for name in NOTES:
        (directory / name).unlink(missing_ok=True)
        if name in notes:
            (directory / name).write_bytes(notes[name])


def commits_in(notes: Mapping[str, bytes]) -> Iterator[str]:
    for name in notes.keys() & _POINTERS:
        if not _IDS.fullmatch(notes[name]):
            raise Fault(f"{name} does not hold the ids of commits")
        yield from notes[name].decode().split()


def conflicts_in(staged: bytes) -> tuple[bytes, ...]:
    """The unmerged entries among those of `git ls-files --stage -z`."""
    return tuple(filter(_CONFLICT.fullmatch, staged.split(b"\0")))


def removal_of(entries: tuple[bytes, ...]) -> bytes:
    """For `git update-index -z --index-info`, where a mode of 0 removes every stage of a path."""
    return b"".join(b"0 %s\0" % entry.partition(b" ")[2] for entry in entries)
