"""Reads the Test Anything Protocol."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from attractor.checks.suites.results import Case, Named, State

_POINT = re.compile(r"(not )?ok(?: +\d+)?(?: +-)?(?: (.*))?$")
_DIRECTIVE = re.compile(r"(?:^| )# *(skip|todo|time=)", re.I)
_ANNOUNCED = re.compile(r"^(TAP version \d+|1\.\.\d+( #.*)?)\r?$", re.M)
# tape reports assertions, under a comment that names their test.
_TAPE = re.compile(r"^TAP version 13\r?\n# (?!Subtest)", re.M)
_UNLOADED = re.compile(r"Uncaught exception in |No tests found in |\S+ exited with a non-zero exit code")
_DEEPEST = 80


@dataclass
class _Point:
    indent: int
    names: list[str]
    state: State
    notes: list[str] = field(default_factory=list)


def tap_cases(text: str) -> Iterator[Named]:
    if not _ANNOUNCED.search(text):
        return
    for point in _points(text):
        notes = "\n".join(_without_source(point.notes)) if point.state in ("failed", "broken") else ""
        yield " > ".join(point.names), Case(state=point.state, message=notes)


def _points(text: str) -> list[_Point]:
    points: list[_Point] = []
    tape, heading, block = bool(_TAPE.search(text)), "", None
    for line in text.split("\n"):
        content = line.strip()
        indent = len(line) - len(line.lstrip(" "))
        if block is not None and (indent >= block or not content):
            if content == "..." and indent == block:
                block = None
            else:
                points[-1].notes.append(line[block:].rstrip())
            continue
        block = None
        if content == "---" and points and indent > points[-1].indent:
            block = indent
        elif (found := _POINT.match(content)) and indent <= _DEEPEST:
            point = _point(found, indent, str(len(points) + 1))
            if tape:
                point.names, point.notes = [heading], point.names
            _adopt(point, points)
        elif tape and content.startswith("# "):
            heading = re.sub(r"^# (SKIP |TODO )?", "", content)
            if content.startswith("# SKIP "):
                points.append(_Point(indent, [heading], "skipped"))
        elif content.startswith("# ") and points and not content.startswith("# Subtest"):
            points[-1].notes.append(content[2:])
    return points


def _point(found: re.Match[str], indent: int, number: str) -> _Point:
    title, *directive = _DIRECTIVE.split(found[2] or "", maxsplit=1)
    state: State = "passed" if not found[1] else "broken" if _UNLOADED.match(title) else "failed"
    if directive and directive[0].lower() != "time=":
        state = "skipped"
    return _Point(indent, [title.strip().replace("\\#", "#") or f"test {number}"], state)


def _adopt(parent: _Point, points: list[_Point]) -> None:
    """Subtests come first, and are indented."""
    for point in reversed(points):
        if point.indent <= parent.indent:
            break
        point.names = parent.names + point.names
        point.indent = parent.indent
    points.append(parent)


def _without_source(notes: list[str]) -> Iterator[str]:
    listing = False
    for line in notes:
        listing = line.startswith("source:") or (listing and line[:1] in ("", " "))
        if not listing:
            yield line
