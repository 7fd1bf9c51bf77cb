"""Lint's diagnostics, each with its line of source."""

import unicodedata
from collections.abc import Iterator, Sequence

from attractor.graph.model import Diagnostic
from attractor.record.secrets import Secrets
from attractor.runs.linting import Linted
from attractor.views import figures
from attractor.views.lines import Line, Span, printable

_WIDEST = 100
_BEFORE_THE_CARET = 60
_STYLES = {"error": "bold red", "warning": "bold yellow"}


def lint_for_terminal(linted: Linted, secrets: Secrets) -> Iterator[Line]:
    source = linted.text.removeprefix("\ufeff").split("\n")
    for item in linted.diagnostics:
        number, column = item.place
        style, margin = _STYLES[item.severity], " " * len(str(number))
        yield [
            Span(f"{linted.file}:{number}:{column}: ", "bold"),
            Span(f"{item.severity}: ", style),
            item.message,
            Span(f" [{item.rule}]", "dim"),
        ]
        if 1 <= number <= len(source):
            excerpt, offset = _excerpt(source[number - 1], column, secrets)
            yield [Span(f"  {number} | ", "dim"), excerpt]
            yield [Span(f"  {margin} | ", "dim"), " " * offset, Span("^", style)]
        if item.fix:
            yield [Span("  fix: ", "green"), item.fix]
        yield []
    errors = len(linted.errors)
    counts = {"error": errors, "warning": len(linted.diagnostics) - errors}
    found = " and ".join(figures.counted(count, noun) for noun, count in counts.items() if count)
    graph = linted.graph
    size = (
        graph
        and f" ({figures.counted(len(graph.nodes), 'node')}, {figures.counted(len(graph.edges), 'edge')})"
    )
    style = "red" if errors else "yellow" if found else "green"
    yield [f"{linted.file}: ", Span(found or "no problems", style), size or ""]


def lint_as_data(every: Sequence[Linted]) -> dict[str, object]:
    """The counts and diagnostics of all the files together. `files` has each file's own counts."""
    nodes = [len(linted.graph.nodes) if linted.graph else 0 for linted in every]
    edges = [len(linted.graph.edges) if linted.graph else 0 for linted in every]
    return {
        "nodes": sum(nodes),
        "edges": sum(edges),
        "diagnostics": [_as_data(linted.file, item) for linted in every for item in linted.diagnostics],
        "files": [
            {"file": linted.file, "nodes": nodes[index], "edges": edges[index]}
            for index, linted in enumerate(every)
        ],
    }


def _as_data(file: str, item: Diagnostic) -> dict[str, object]:
    return {
        "file": file,
        "rule": item.rule,
        "severity": item.severity,
        "message": item.message,
        "line": item.place.line,
        "column": item.place.column,
        "fix": item.fix,
        "node": item.node or None,
        "edge": item.edge,
    }


def _excerpt(line: str, column: int, secrets: Secrets) -> tuple[str, int]:
    """The part of a line around a column, and how many cells of a terminal come before that column."""

    def shown(text: str) -> str:
        return secrets.redact(printable(text)).expandtabs(4)

    whole, at = shown(line), len(shown(line[: max(column - 1, 0)]))
    start = max(0, at - _BEFORE_THE_CARET) if len(whole) > _WIDEST else 0
    opening, closing = "…" if start else "", "…" if len(whole) > start + _WIDEST else ""
    before = opening + whole[start:at]
    return opening + whole[start : start + _WIDEST] + closing, sum(map(_cells, before))


def _cells(character: str) -> int:
    return 0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")
