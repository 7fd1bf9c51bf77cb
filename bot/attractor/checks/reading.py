"""Decides which files of a change go before the reviewers, and lays them out."""

import json
import re
from dataclasses import dataclass

from attractor.agent.file_tools import clip_line
from attractor.record.proposals import Coverage
from attractor.workspace.diff import Change, FileDiff

MAX_DIFF_CHARACTERS = 200_000
_MOST_LISTED = 100

_LOCK_FILE = re.compile(
    r"(^|/)([^/]+\.lock|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$"
)
_MINIFIED = re.compile(r"\.(min\.(js|css)|(js|css)\.map)$")
_SOURCE = re.compile(
    r"\.(c|cc|cpp|cs|go|h|hpp|java|[cm]?js|jsx|kt|php|pl|ps1|py|rb|rs|scala|sh|sql|swift|ts|tsx|ya?ml)$",
    re.IGNORECASE,
)
_MODES = {
    "100644": "not executable",
    "100755": "executable",
    "120000": "a symbolic link",
    "160000": "a submodule",
}


@dataclass(frozen=True)
class Reading:
    text: str
    coverage: Coverage

    @classmethod
    def of(cls, change: Change) -> "Reading":
        skipped = {path: why for path, file in change.files.items() if (why := _nothing_to_review(file))}
        shown: dict[str, str] = {}
        room = MAX_DIFF_CHARACTERS
        # Smallest first, so that one huge file can't crowd out the rest.
        for file in sorted(change.files.values(), key=lambda file: (file.status == "deleted", file.size)):
            if file.path in skipped or file.binary:
                continue
            text = _laid_out(file) if file.size <= room else ""
            if file.status == "deleted" and not 0 < len(text) <= room:
                text = _heading(file)
            if 0 < len(text) <= room:
                shown[file.path] = text
                room -= len(text)
        unread = [path for path in change.files if path not in shown and path not in skipped]
        omitted = [
            f"{printable(path)} ({skipped.get(path, 'too large to show')})" for path in (*unread, *skipped)
        ]
        parts = [shown[path] for path in change.files if path in shown]
        if omitted:
            more = [f"{len(omitted) - _MOST_LISTED} more"] if len(omitted) > _MOST_LISTED else []
            parts.append(f"Also changed, and not shown: {', '.join(omitted[:_MOST_LISTED] + more)}")
        return cls("\n\n".join(parts), Coverage(shown=len(shown), skipped=skipped, unread=tuple(unread)))


def printable(path: str) -> str:
    return path if path.isprintable() else json.dumps(path)


def _nothing_to_review(file: FileDiff) -> str:
    if _LOCK_FILE.search(file.path):
        return "lock file"
    if _MINIFIED.search(file.path):
        return "minified"
    # Git calls any file with a NUL byte binary. One with a source file's name is reported as unread.
    return "binary" if file.binary and not _SOURCE.search(file.path) else ""


def _heading(file: FileDiff) -> str:
    old, new = file.modes
    status = f"renamed from {printable(file.old_path)}" if file.status == "renamed" else file.status
    unusual = new in _MODES and new != old and (file.status != "added" or new != "100644")
    return f"File {printable(file.path)} ({status}{f', now {_MODES[new]}' if unusual else ''})"


def _laid_out(file: FileDiff) -> str:
    lines = [_heading(file)]
    for hunk in file.hunks:
        lines.append(f"@@ {hunk.heading}".strip())
        lines += (f"{number or ''}\t{clip_line(line)}" for number, line in hunk.numbered())
    return "\n".join(lines)
