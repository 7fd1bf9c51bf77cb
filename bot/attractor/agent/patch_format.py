"""Reads a patch in the v4a format, as leniently as the models that write it need."""

import re
from dataclasses import dataclass, field

from attractor.agent.tool import ToolError

_BEGIN, _END, _END_OF_FILE = "*** Begin Patch", "*** End Patch", "*** End of File"
_HEADER = re.compile(r"\*\*\* (Add File|Delete File|Update File|Move to):(.*)")
_OPENER = re.compile(r"""(apply_?patch\s*)?<<-?\s*['"]?(?P<word>\w+)['"]?|```\w*""")
_LINE_NUMBERS = re.compile(r"^-\d+(,\d+)? \+\d+(,\d+)? @@")


@dataclass
class Hunk:
    anchors: list[str] = field(default_factory=list)
    """Lines that lead to it, such as a class and then a method."""
    lines: list[str] = field(default_factory=list)
    """Each starts with a space, - or +."""
    at_end: bool = False


@dataclass
class Operation:
    action: str
    """Add, Delete or Update."""
    path: str
    destination: str = ""
    hunks: list[Hunk] = field(default_factory=list)

    def take(self, line: str) -> str | None:
        """Adds a line of the body, or says why it can't."""
        marker = line.rstrip()
        hunk = self.hunks[-1] if self.hunks else None
        if not marker and (hunk is None or hunk.at_end):
            return None
        if self.action == "Delete":
            return "nothing may follow Delete File but the next header"
        if self.action == "Add" and marker and line[0] != "+":
            return "each line of a new file must start with +"
        if hunk is None or hunk.at_end or (line.startswith("@@") and hunk.lines):
            self.hunks.append(hunk := Hunk())
        if line.startswith("@@"):
            anchor = _LINE_NUMBERS.sub("", marker[2:].removeprefix(" ")).removesuffix("@@").rstrip()
            hunk.anchors += [anchor] if anchor else []
        elif marker == _END_OF_FILE:
            hunk.at_end = True
        elif line[:1] in " +-":
            hunk.lines.append(line or " ")
        elif marker != r"\ No newline at end of file":
            return "each line of a hunk must start with a space, - or +"
        return None


def parse_patch(patch: str) -> list[Operation]:
    operations: list[Operation] = []
    for number, line in enumerate(_body(patch), 2):
        last = operations[-1] if operations else None
        # In an update, a line that starts with a space is context, even if it looks like a header.
        updating = last and last.action == "Update"
        problem = None
        if header := _HEADER.fullmatch(line.rstrip() if updating else line.strip()):
            action, path = header[1].split()[0], header[2].strip()
            if not path:
                problem = "the path is missing"
            elif action != "Move":
                operations.append(Operation(action, path))
            elif last and last.action == "Update" and not last.hunks:
                last.destination = path
            else:
                problem = "Move to must come right after Update File"
        elif last:
            problem = last.take(line)
        elif line.strip():
            problem = "expected *** Add File: PATH, *** Update File: PATH or *** Delete File: PATH"
        if problem:
            raise ToolError(f"Line {number} of the patch, {line[:80]!r}: {problem}.")
    if not operations:
        raise ToolError("The patch names no file.")
    for operation in operations:
        hunks = operation.hunks
        if operation.action == "Update" and not (operation.destination or any(hunk.lines for hunk in hunks)):
            raise ToolError(f"The update of {operation.path} is empty. Give it a hunk.")
    return operations


def _body(patch: str) -> list[str]:
    lines = patch.replace("\r\n", "\n").strip().split("\n")
    opener = _OPENER.fullmatch(lines[0].strip())
    if opener and len(lines) > 2 and lines[-1].strip() == (opener["word"] or "```"):
        lines = lines[1:-1]
    if lines[0].strip() != _BEGIN:
        raise ToolError(f"The first line of the patch must be {_BEGIN}.")
    if lines[-1].strip() != _END:
        raise ToolError(f"The last line of the patch must be {_END}.")
    return lines[1:-1]
