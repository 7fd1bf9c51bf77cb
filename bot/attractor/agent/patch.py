"""apply_patch, the edit tool that OpenAI's models know."""

import os
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

from pydantic import AliasChoices, Field

from attractor.agent.editing import Text, ended_lines, fitted
from attractor.agent.file_tools import LARGEST_EDITED, replaceable
from attractor.agent.nearest import nearest
from attractor.agent.patch_format import Hunk, Operation, parse_patch
from attractor.agent.tool import Arguments, Desk, Tool, ToolError
from attractor.workspace.files import Change, FileRefused, Files

_TYPOGRAPHY = {
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
    **dict.fromkeys(range(0x2018, 0x201C), "'"),
    **dict.fromkeys(range(0x201C, 0x2020), '"'),
}
_READINGS: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: " ".join(line.translate(_TYPOGRAPHY).split()),
)
"""Ways to compare lines, the strictest first."""


class ApplyPatch(Arguments):
    """Add, update, move and delete files, all or nothing."""

    patch: str = Field(
        validation_alias=AliasChoices("patch", "input"),
        description="*** Begin Patch\n*** Add File: PATH\n+line\n*** Delete File: PATH\n"
        "*** Update File: PATH\n*** Move to: PATH (optional)\n@@ enclosing line (optional)\n"
        " 3 lines of context\n-old\n+new\n*** End Patch",
    )


async def _apply_patch(call: ApplyPatch, desk: Desk) -> str:
    draft = _Draft(desk.files)
    try:
        said = [draft.apply(operation) for operation in parse_patch(call.patch)]
        desk.files.change(list(draft.changes.values()))
    except (ToolError, FileRefused) as error:
        raise ToolError(f"No file was changed. {error}") from None
    return "\n".join(said)


class _Draft:
    """The files as the operations so far would leave them."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.changes: dict[Path, Change] = {}

    def apply(self, operation: Operation) -> str:
        name, destination = operation.path, operation.destination
        if operation.action == "Delete":
            self._remove(name)
            return f"Deleted {name}."
        earlier = self.changes.get(self._real(name))
        if operation.action == "Add":
            lines = [line for hunk in operation.hunks for line in hunk.lines]
            while lines and lines[-1][0] != "+":
                lines.pop()
            content = "".join(f"{line[1:]}\n" for line in lines)
            self._put(Change(name, replaceable(self._files, name).rewritten(content)))
            return f"Added {name}."
        before = earlier.content if earlier else self._files.read(name, LARGEST_EDITED)
        if before is None:
            raise ToolError(f"{name} is removed earlier in the patch.")
        after = _Update(name, Text.of(before)).applied(operation.hunks)
        like = earlier.like if earlier else name
        if not destination or self._real(destination) == self._real(name):
            self._put(Change(name, after, like))
            return f"Updated {name}."
        self._remove(name)
        self._put(Change(destination, after, like))
        return f"Moved {name} to {destination}."

    def _put(self, change: Change) -> None:
        if (link := self._real(change.name, follow=False)) != self._real(
            change.name
        ) and link in self.changes:
            raise ToolError(f"{change.name} is a link. Delete it in a patch of its own.")
        self.changes[self._real(change.name)] = change

    def _remove(self, name: str) -> None:
        path = self._real(name, follow=False)
        earlier = self.changes.pop(path, None)
        if os.path.lexists(path):
            self.changes[path] = Change(name, None)
        elif earlier is None:
            raise ToolError(f"{name}: No such file or directory.")

    def _real(self, name: str, follow: bool = True) -> Path:
        place, path = self._files.locate(name, writing=True, follow=follow)
        return place.root / path


class _Update:
    def __init__(self, name: str, text: Text) -> None:
        self._name = name
        self._text = text
        self._lines = text.plain.split("\n")[:-1]
        self._read: dict[Callable[[str], str], list[str]] = {}

    def applied(self, hunks: Sequence[Hunk]) -> bytes:
        raw, result, done = ended_lines(self._text.raw), [], 0
        # Lines with neither context nor an anchor go to the end, wherever in the patch they stand.
        for hunk in sorted(hunks, key=lambda hunk: not (hunk.anchors or _old(hunk.lines))):
            place, lines = self._place(hunk, done)
            result += raw[done:place]
            for kept, group in groupby(lines, key=lambda line: line[0] == " "):
                run = list(group)
                old = "".join(raw[place : place + len(_old(run))])
                neighbour = raw[place if old else max(place - 1, 0)] if raw else ""
                new = "".join(f"{line[1:]}\n" for line in run if line[0] == "+")
                result.append(old if kept else fitted(old, new, "\r\n" if neighbour[-2:] == "\r\n" else "\n"))
                place += len(_old(run))
            done = place
        return self._text.encoded("".join([*result, *raw[done:]]))

    def _place(self, hunk: Hunk, done: int) -> tuple[int, list[str]]:
        """Where the hunk starts, and its lines without any blank ones that only set it off from the next."""
        start, after = done, done
        for anchor in hunk.anchors:
            found = self._anchor(anchor, after)
            if found is not None:
                start, after = found, found + 1
            elif self._anchor(anchor, 0) is None:  # hunks in one function may each name it
                raise ToolError(f"The @@ line is not in {self._name}. {nearest(self._text.plain, anchor)}")
        lines = list(hunk.lines)
        while old := _old(lines):
            found = self._find(old, max(len(self._lines) - len(old), start) if hunk.at_end else start)
            if found is not None:
                return found, lines
            if lines[-1] != " ":
                raise self._missing(old, hunk)
            del lines[max((index + 1 for index, line in enumerate(lines) if line != " "), default=0) :]
        return after if hunk.anchors and not hunk.at_end else len(self._lines), lines

    def _missing(self, old: list[str], hunk: Hunk) -> ToolError:
        if (found := self._find(old, 0)) is not None:
            rule = "at the end of the file" if hunk.at_end else "below its @@ line and the hunk before it"
            return ToolError(f"A hunk matches {self._name} at line {found + 1}, but must lie {rule}.")
        return ToolError(f"A hunk does not match {self._name}. " + nearest(self._text.plain, "\n".join(old)))

    def _anchor(self, anchor: str, start: int) -> int | None:
        """A whole line, or else the start of one."""
        if (found := self._find([anchor], start)) is not None:
            return found
        lines = enumerate(self._lines[start:], start)
        return next((index for index, line in lines if line.lstrip().startswith(anchor.lstrip())), None)

    def _find(self, wanted: list[str], start: int) -> int | None:
        for reading in _READINGS:
            if reading not in self._read:
                self._read[reading] = list(map(reading, self._lines))
            # A search of one string stays linear where many lines are alike.
            text = "\n".join(["", *self._read[reading][start:], ""])
            if (found := text.find("\n".join(["", *map(reading, wanted), ""]))) >= 0:
                return start + text.count("\n", 0, found)
        return None


def _old(lines: Sequence[str]) -> list[str]:
    return [line[1:] for line in lines if line[0] != "+"]


APPLY_PATCH = Tool("apply_patch", ApplyPatch, _apply_patch, "write")
