"""Where GitHub allows a comment. One that is anywhere else fails the whole review."""

from attractor.record.proposals import Finding
from attractor.workspace.diff import Change

MAX_BODY_BYTES = 65_000
_MOST_FILES_SHOWN = 3_000
_LARGEST_PATCH_SHOWN = 400_000
_MOST_LINES_SHOWN = 20_000


def anchor(finding: Finding, change: Change) -> tuple[int, int] | None:
    """The first and last of the finding's lines that lie in one hunk."""
    file = change.files.get(finding.path)
    if file is None or file.size > _LARGEST_PATCH_SHOWN:
        return None
    if sum(hunk.body.count("\n") for hunk in file.hunks) >= _MOST_LINES_SHOWN:
        return None
    if len(change.files) > _MOST_FILES_SHOWN and list(change.files).index(file.path) >= _MOST_FILES_SHOWN:
        return None
    for hunk in file.hunks:
        first, last = max(finding.line, hunk.lines.start), min(finding.last_line, hunk.lines.stop - 1)
        if first <= last:
            return first, last
    return None
