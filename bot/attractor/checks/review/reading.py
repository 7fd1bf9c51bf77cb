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
_BINARY = re.compile(
    r"\.(7z|a|aar|avif|bin|bmp|bz2|class|dat|db|der|dll|docx?|dylib|eot|exe|flac|gif|gz|h5|icns|ico|jar|jks|jpe?g|mo|mov"
    r"|mp[34]|np[yz]|o|ogg|onnx|otf|p12|parquet|pb|pdf|pkl|png|pptx?|psd|pt|so|sqlite3?|tar|tgz|tiff?|ttf|wasm|wav"
    r"|web[mp]|whl|woff2?|xlsx?|xz|zip|zst)$",
    re.IGNORECASE,
)
_DATA = re.compile(r"\.(csv|geojson|har|ipynb|jsonl?|log|map|po|snap|svg|tsv|txt|xml)$", re.IGNORECASE)
_LARGE_DATA = 50_000
_MODES = {
    "100644": "not executable",
    "100755": "executable",
    "120000": "a symbolic link",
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
            if file.path in skipped:
                continue
            text = _laid_out(file) if file.size <= room and not file.binary else ""
            if file.status == "deleted" and not 0 < len(text) <= room:
                text = _heading(file)
            if 0 < len(text) <= room:
                shown[file.path] = text
                room -= len(text)
        unread = [
            path
            for path, file in change.files.items()
            if path not in skipped and file.status != "deleted" and (path not in shown or _has_cut_line(file))
        ]
        omitted = [
            f"{printable(path)} ({skipped.get(path, 'did not fit')})"
            for path in change.files
            if path not in shown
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
    if "160000" in file.modes:
        return "submodule"
    if _MINIFIED.search(file.path):
        return "minified"
    if _DATA.search(file.path) and (file.binary or file.size > _LARGE_DATA or _has_cut_line(file)):
        return "large data"
    # Git calls any file with a NUL byte binary, and a script may hold one. Such a file is reported as unread.
    return "binary" if file.binary and _BINARY.search(file.path) else ""


def _changed_lines(file: FileDiff, sign: str) -> list[str]:
    return [line for hunk in file.hunks for line in hunk.body.split("\n") if line.startswith(sign)]


def _has_cut_line(file: FileDiff) -> bool:
    return any(clip_line(line) != line for line in _changed_lines(file, "+"))


def _heading(file: FileDiff) -> str:
    old, new = file.modes
    notes = [f"renamed from {printable(file.old_path)}" if file.status == "renamed" else file.status]
    if new in _MODES and new != old and (file.status != "added" or new != "100644"):
        notes.append(f"now {_MODES[new]}")
    before, after = ({line.endswith("\r") for line in _changed_lines(file, sign)} for sign in "-+")
    if after - (before or {False}):
        notes.append(f"line ends now {'CRLF' if True in after - before else 'LF'}")
    return f"File {printable(file.path)} ({', '.join(notes)})"


def _laid_out(file: FileDiff) -> str:
    lines = [_heading(file)]
    for hunk in file.hunks:
        lines.append(f"@@ {hunk.heading}".strip())
        lines += (f"{number or ''}\t{clip_line(line)}" for number, line in hunk.numbered())
    return "\n".join(lines)
