"""A file's diff as reviewers see it. Pure."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from attractor.agent.file_tools import clip_line
from attractor.workspace.diff import FileDiff

_LARGEST_DELETION = 20_000
_MODES = {
    "100644": "not executable",
    "100755": "executable",
    "120000": "a symbolic link",
}


class Piece(NamedTuple):
    path: str
    line: int
    """Where it begins in the new file. 0 for the beginning of the diff."""
    text: str


def printable(path: str) -> str:
    return path if path.isprintable() else json.dumps(path)


def pieces(file: FileDiff, start: int, size: int) -> Iterator[Piece]:
    """The diff from the line `start` on, cut so that no piece is much over `size` characters."""
    heading = _heading(file)
    if file.status == "deleted" and file.size > _LARGEST_DELETION:
        yield Piece(file.path, 0, heading)
        return
    rows: list[str] = []
    room = size
    for line, row in _rows(file):
        if line < start:
            continue
        if room < len(row) and rows:
            yield _piece(file, heading, start, rows)
            rows, room, start = [], size, line
        rows.append(row)
        room -= len(row) + 1
    yield _piece(file, heading, start, rows)


def _piece(file: FileDiff, heading: str, start: int, rows: list[str]) -> Piece:
    return Piece(
        file.path,
        start,
        "\n".join(
            [f"{heading}\n@@ from line {start}; what comes before is read apart" if start else heading, *rows]
        ),
    )


def _rows(file: FileDiff) -> Iterator[tuple[int, str]]:
    """A deleted line counts as being where the next line that remains is."""
    for hunk in file.hunks:
        at = hunk.lines.start
        yield at, f"@@ {hunk.heading}".strip()
        for number, line in hunk.numbered():
            yield at, f"{number or ''}\t{clip_line(line)}"
            at += number is not None


def _heading(file: FileDiff) -> str:
    old, new = file.modes
    notes = [f"renamed from {printable(file.old_path)}" if file.status == "renamed" else file.status]
    if new in _MODES and new != old and (file.status != "added" or new != "100644"):
        notes.append(f"now {_MODES[new]}")
    before, after = ({line.endswith("\r") for line in file.changed(sign)} for sign in "-+")
    if after - (before or {False}):
        notes.append(f"line ends now {'CRLF' if True in after - before else 'LF'}")
    return f"File {printable(file.path)} ({', '.join(notes)})"
