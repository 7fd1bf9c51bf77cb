"""A graph as SVG, coloured by a run's steps."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

from attractor.graph.model import Graph
from attractor.record.paths import scope_of
from attractor.record.secrets import Secrets
from attractor.record.usage import Usage
from attractor.views.lines import one_line
from attractor.views.page.layout import MOST_CELLS, Link, Point, Route, Size, lay_out
from attractor.views.picture import picture_of
from attractor.views.standing import LOOKS
from attractor.views.tree import Twig

_KINDS = {
    "codergen": "model",
    "wait.human": "gate",
    "tool": "command",
    "conditional": "branch",
    "parallel": "fork",
    "parallel.fan_in": "join",
    "pipeline": "graph",
    "stack.manager_loop": "supervisor",
}
_LINE = 15
_ARROW = 7


class Shape(NamedTuple):
    lines: list[str]
    type: str
    standing: str
    caption: str
    """Its kind, or what came of it."""
    step: str
    """The path of its latest visit."""
    centre: Point
    size: Size


class Wire(NamedTuple):
    path: str
    head: str
    lines: list[str]
    label: Point
    dashed: bool
    taken: bool


@dataclass(frozen=True)
class Drawing:
    size: Size
    shapes: list[Shape]
    wires: list[Wire]


def draw(graph: Graph, steps: Twig, at_exit: str = "") -> Drawing | None:
    """`steps` is the whole run, or one visit to a child graph. None if the graph is too large."""
    if len(graph.nodes) + 2 * len(graph.edges) > MOST_CELLS:
        return None
    prefix = f"{steps.path}/" if steps.path else ""
    steps = _within(steps, prefix)
    bare, seen = picture_of(graph, Secrets()), picture_of(graph, Secrets(), steps, at_exit)
    numbers = {box.name: number for number, box in enumerate(bare.boxes)}
    labels = [[_brief(line) for line in arrow.lines] for arrow in bare.arrows]
    # No size depends on the run, so nothing moves while it is watched.
    sizes = tuple(
        Size(max(_width(box.lines, 7.6) + 28, 64), 12 + _LINE * len(box.lines))
        if box.type in ("start", "exit")
        else Size(max(_width(box.lines, 7.6) + 28, 128), 27 + _LINE * len(box.lines))
        for box in bare.boxes
    )
    links = tuple(
        Link(numbers[arrow.source], numbers[arrow.target], Size(_width(lines, 6), 13 * len(lines)))
        for arrow, lines in zip(bare.arrows, labels, strict=True)
    )
    first = next((number for number, box in enumerate(bare.boxes) if box.type == "start"), 0)
    if not sizes or (layout := lay_out(sizes, links, first)) is None:
        return None
    visits: dict[str, list[Twig]] = {name: [] for name in graph.nodes}
    for twig in steps.every():
        if twig.is_step and not scope_of(twig.path) and twig.name in visits:
            visits[twig.name].append(twig)
    placed = zip(bare.boxes, seen.boxes, visits.values(), layout.centres, sizes, strict=True)
    shapes = [
        Shape(box.lines, box.type, *_telling(box.type, now.standing, own), _latest(own, prefix), centre, size)
        for box, now, own, centre, size in placed
    ]
    wires = [
        Wire(*_curve(route, link.source == link.target), lines, route.label, arrow.dashed, arrow.taken)
        for arrow, link, lines, route in zip(seen.arrows, links, labels, layout.routes, strict=True)
    ]
    return Drawing(layout.size, shapes, sorted(wires, key=lambda wire: wire.taken))


def _within(twig: Twig, prefix: str) -> Twig:
    """With paths as they would be if this graph had been run by itself."""
    below = [_within(inner, prefix) for inner in twig.below]
    return replace(twig, path=twig.path.removeprefix(prefix), below=below) if prefix else twig


def _latest(visits: list[Twig], prefix: str) -> str:
    return prefix + visits[-1].path if visits else ""


def _brief(label: str) -> str:
    return label.replace("outcome!=", "not ").replace("outcome=", "")


def _width(lines: list[str], each: float) -> float:
    widths = (
        sum(2 if east_asian_width(one) in "WF" else 1.2 if one.isupper() else 1 for one in line)
        for line in lines
    )
    return round(each * max(widths, default=0))


def _telling(kind: str, standing: str, visits: list[Twig]) -> tuple[str, str]:
    """A step that only steers the walk has nothing to fail at."""
    if visits and (last := visits[-1]).routing and not last.below and standing in ("fail", "retry"):
        return "skipped", one_line(f"→ {last.label or 'fail'}", 20)
    return standing, _caption(kind, visits)


def _caption(kind: str, visits: list[Twig]) -> str:
    if not visits:
        return _KINDS.get(kind, kind.partition(".")[0][:16])
    look, spent = LOOKS[visits[-1].standing], sum((twig.usage for twig in visits), Usage())
    times = f" \N{MULTIPLICATION SIGN}{len(visits)}" if len(visits) > 1 else ""
    told = f"{look.sign} {look.word}{times}"
    return (
        f"{told} · ${spent.usd:.2f}" if spent.usd >= 0.005 and not spent.unpriced and len(told) < 13 else told
    )


def _curve(route: Route, loops: bool) -> tuple[str, str]:
    """The line and its arrow's head. It passes each of its points upright."""
    start, *between, (x, y) = route.points
    if loops:
        far, high = between[0].x - x, y - start.y
        line = f"M{x:.1f} {start.y:.1f}c{far:.1f} -8 {far:.1f} {high:.1f} {_ARROW} {high:.1f}"
        return line, f"M{x:.1f} {y:.1f}l{_ARROW} -4v8z"
    back = -_ARROW if y > start.y else _ARROW
    line = f"M{start.x:.1f} {start.y:.1f}"
    for one, other in pairwise([start, *between, Point(x, y + back)]):
        middle = (one.y + other.y) / 2
        line += f"C{one.x:.1f} {middle:.1f} {other.x:.1f} {middle:.1f} {other.x:.1f} {other.y:.1f}"
    return line, f"M{x:.1f} {y:.1f}l-4 {back}h8z"
