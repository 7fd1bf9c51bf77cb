"""The tree of a run's steps, for a person or for a program."""

from collections.abc import Iterator

from attractor.views import figures, standing
from attractor.views.lines import Line, Span, aligned, one_line
from attractor.views.tree import Twig

_MOST_NOTE_LINES = 6


def trace_for_terminal(root: Twig) -> Iterator[Line]:
    placed = [item for twig in root.below for item in _placed(twig, "", "")]
    rows = aligned([_row(twig, stem) for twig, stem, _ in placed], right=(2, 3))
    for (twig, _, margin), row in zip(placed, rows, strict=True):
        yield row
        for note in _notes(twig):
            yield [Span(f"{margin}{'│' if twig.below else ' '} {note}", "dim")]


def trace_as_data(twig: Twig) -> list[dict[str, object]]:
    return [
        {
            "kind": "step" if inner.is_step else "group",
            "name": inner.name,
            "path": inner.path,
            "status": inner.standing,
            "routing": inner.routing,
            "label": inner.label,
            "notes": inner.notes,
            "seconds": inner.seconds,
            "usage": inner.usage.model_dump(),
            "steps": trace_as_data(inner),
        }
        for inner in twig.below
    ]


def _placed(twig: Twig, stem: str, margin: str) -> Iterator[tuple[Twig, str, str]]:
    """Each twig, with what is drawn before its own line and before the lines under it."""
    yield twig, stem, margin
    for inner in twig.below:
        joint, rail = ("└─ ", "   ") if inner is twig.below[-1] else ("├─ ", "│  ")
        yield from _placed(inner, margin + joint, margin + rail)


def _row(twig: Twig, stem: str) -> list[Span]:
    name = one_line(twig.name)
    if not twig.is_step:
        heading = name.replace("#", " ") if "#" in twig.path.rpartition("/")[2] else f"[{name}]"
        return [Span(stem + heading, "dim"), *[Span("")] * 5]
    visit = twig.path.rpartition("#")[2]
    if twig.routing and not twig.below and not twig.usage.tokens:
        return [Span(f"{stem}· {name}", "dim"), *[Span("")] * 5]
    look = standing.LOOKS[twig.standing]
    return [
        Span(f"{stem}{look.sign} {name}{'' if visit == '1' else f' #{visit}'}"),
        standing.word(twig.standing),
        Span("" if twig.seconds is None else figures.duration(twig.seconds)),
        *map(Span, figures.spending(twig.usage)),
        Span(f"→ {one_line(twig.label)}" if twig.label else ""),
    ]


def _notes(twig: Twig) -> list[str]:
    """Why a step went wrong, unless that only repeats another step."""
    repeated = any(inner.notes and inner.notes in twig.notes for inner in twig.every())
    if twig.standing == "success" or repeated or (twig.routing and not twig.below and not twig.usage.tokens):
        return []
    lines = list(filter(None, map(one_line, twig.notes.split("\n"))))
    if len(lines) > _MOST_NOTE_LINES:
        lines[1 : 2 - _MOST_NOTE_LINES] = ["…"]
    return lines
