"""The difference between two commits, as files, hunks and rows."""

import re
from dataclasses import dataclass
from functools import cached_property

from . import git

_HUNK = re.compile(r"^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@", re.MULTILINE)
_STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


@dataclass(frozen=True)
class Row:
    """A line of a hunk, with its number on each side that has it."""

    hunk: int
    """The position of its hunk's header."""
    position: int
    """How many lines of the patch lie above it."""
    left: int | None
    right: int | None


@dataclass(frozen=True)
class Change:
    path: str
    old_path: str
    status: str
    blob: str
    patch: str
    """From the first hunk header on; empty for a binary file or a pure rename."""

    @property
    def additions(self):
        return self.patch.count("\n+")

    @property
    def deletions(self):
        return self.patch.count("\n-")

    @cached_property
    def rows(self):
        rows = []
        hunk = left = right = 0
        for position, line in enumerate(self.patch.split("\n")):
            if header := _HUNK.match(line):
                hunk, left, right = position, int(header[1]), int(header[2])
            elif line.startswith((" ", "-", "+")):
                on_left, on_right = line[0] != "+", line[0] != "-"
                rows.append(Row(hunk, position, left if on_left else None, right if on_right else None))
                left += on_left
                right += on_right
        return rows

    def row(self, side, line):
        return next((row for row in self.rows if (row.left if side == "LEFT" else row.right) == line), None)

    def follow(self, line):
        """Returns the new number of an old line, or None if the change rewrote or removed it."""
        if row := self.row("LEFT", line):
            return row.right
        above = [row for row in self.rows if row.left and row.right and row.left < line]
        return line + above[-1].right - above[-1].left if above else line


def changes(repository, old, new):
    """Returns each changed file under its new path, in git's order."""
    command = ("diff-tree", "-r", "--find-renames", old, new)
    fields = iter(git.output(repository, *command, "--raw", "-z").decode(errors="replace").split("\0")[:-1])
    patches = git.output(repository, *command, "--patch", "--unified=3").decode(errors="replace")
    # Names come from the raw listing, which quotes nothing. Patches follow in the same order.
    sections = iter(re.split(r"^diff --git ", patches, flags=re.MULTILINE)[1:])
    found = {}
    for entry in fields:
        *_, old_blob, new_blob, letters = entry.split()
        status = _STATUSES[letters[0]]
        old_path = next(fields)
        path = next(fields) if status == "renamed" else old_path
        patch = _hunks(next(sections))
        if status == "changed":
            # Git shows a change of file type as a removal and then an addition.
            patch += _hunks(next(sections))
        blob = old_blob if status == "removed" else new_blob
        found[path] = Change(path, old_path, status, blob, patch.removesuffix("\n"))
    return found


def _hunks(section):
    first = _HUNK.search(section)
    return section[first.start() :] if first else ""
