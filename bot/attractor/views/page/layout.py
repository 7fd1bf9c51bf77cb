"""Lays a directed graph out in rows, from the top down, so that a page needs no Graphviz.

It is the layered method: turn cycles round, give each node a row, order the rows so that few edges cross,
and then move each node towards its neighbours.
"""

from bisect import bisect_right, insort
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, pairwise, starmap
from math import inf
from statistics import fmean
from typing import NamedTuple

MOST_CELLS = 10_000
"""Nodes, and the places where an edge passes a row."""

_GAP, _LEAD, _MARGIN, _LOOP = 16, 15, 12, 26
_SWEEPS = 12


class Size(NamedTuple):
    width: float
    height: float


class Point(NamedTuple):
    x: float
    y: float


class Link(NamedTuple):
    source: int
    target: int
    label: Size


class Route(NamedTuple):
    points: list[Point]
    """From the source to the target."""
    label: Point


class Layout(NamedTuple):
    size: Size
    centres: list[Point]
    routes: list[Route]


@dataclass(eq=False)
class _Cell:
    size: Size
    row: int
    is_node: bool = False
    beside: float = 0
    """Room on its right, for edges to itself."""
    x: float = 0
    above: list["_Cell"] = field(default_factory=list)
    below: list["_Cell"] = field(default_factory=list)


@lru_cache(maxsize=64)
def lay_out(sizes: tuple[Size, ...], links: tuple[Link, ...], first: int) -> Layout | None:
    """None if the graph is too large to draw. Nodes take the even rows, and labels the odd ones."""
    ranks = _ranks(len(sizes), links, first)
    if len(sizes) + sum(2 * abs(ranks[one.source] - ranks[one.target]) for one in links) > MOST_CELLS:
        return None
    nodes = [_Cell(size, 2 * rank, is_node=True) for size, rank in zip(sizes, ranks, strict=True)]
    chains = [_chain(nodes[link.source], nodes[link.target], link.label) for link in links]
    rows: list[list[_Cell]] = [[] for _ in range(2 * max(ranks) + 1)]
    for cell in dict.fromkeys([*nodes, *(cell for chain in chains for cell in chain)]):
        rows[cell.row].append(cell)
    _untangle(rows)
    _spread(rows, chains)
    heights = [max((cell.size.height for cell in row), default=0) for row in rows]
    tops = list(accumulate((height + _LEAD for height in heights), initial=_MARGIN))
    middles = [top + height / 2 for top, height in zip(tops, heights, strict=False)]
    width = max(cell.x + cell.size.width / 2 + cell.beside for row in rows for cell in row)
    return Layout(
        Size(width + _MARGIN, tops[-1] - _LEAD + _MARGIN),
        [Point(node.x, middles[node.row]) for node in nodes],
        [_route(chain, link, middles, heights) for chain, link in zip(chains, links, strict=True)],
    )


def _ranks(count: int, links: tuple[Link, ...], first: int) -> list[int]:
    """The longest way to each node, without the edges that a depth-first walk finds to close a cycle."""
    onward: list[list[int]] = [[] for _ in range(count)]
    for link in links:
        onward[link.source].append(link.target)
    seen, finished = set(), []
    for root in (first, *range(count)):
        trail = [] if root in seen else [(root, iter(onward[root]))]
        seen.add(root)
        while trail:
            if (node := next((one for one in trail[-1][1] if one not in seen), None)) is None:
                finished.append(trail.pop()[0])
            else:
                seen.add(node)
                trail.append((node, iter(onward[node])))
    place, ranks = {node: index for index, node in enumerate(reversed(finished))}, [0] * count
    pairs = (sorted((link.source, link.target), key=place.__getitem__) for link in links)
    for upper, lower in sorted(pairs, key=lambda pair: place[pair[0]]):
        ranks[lower] = max(ranks[lower], ranks[upper] + (upper != lower))
    return ranks


def _chain(source: _Cell, target: _Cell, label: Size) -> list[_Cell]:
    """An edge's cells, from its source. The label is next to that."""
    if source is target:
        source.beside = max(source.beside, _LOOP + label.width)
        return [source]
    way = 1 if source.row < target.row else -1
    between = [_Cell(Size(0, 0), row) for row in range(source.row + way, target.row, way)]
    between[0].size = label
    chain = [source, *between, target]
    for upper, lower in pairwise(chain[::way]):
        upper.below.append(lower)
        lower.above.append(upper)
    return chain


def _untangle(rows: list[list[_Cell]]) -> None:
    """While it works, a cell's `x` is its place in its row."""

    def number(row: list[_Cell]) -> None:
        for index, cell in enumerate(row):
            cell.x = index

    best, fewest = rows, inf
    for row in rows:
        number(row)
    for sweep in range(_SWEEPS):
        for row in rows[::-1] if sweep % 2 else rows:
            near = {cell: cell.below if sweep % 2 else cell.above for cell in row}
            if sweep % 4 > 1:
                row.reverse()  # ties fall the other way
            # A cell with no neighbour on that side keeps its place.
            moved = iter(sorted(filter(near.get, row), key=lambda cell: fmean(one.x for one in near[cell])))
            row[:] = [next(moved) if near[cell] else cell for cell in sorted(row, key=lambda cell: cell.x)]
            number(row)
        if (crossings := sum(map(_crossings, rows))) < fewest:
            best, fewest = [list(row) for row in rows], crossings
    rows[:] = best


def _crossings(row: list[_Cell]) -> int:
    count, ends = 0, list[float]()
    for cell in row:
        for end in sorted(lower.x for lower in cell.below):
            count += len(ends) - bisect_right(ends, end)
            insort(ends, end)
    return count


def _spread(rows: list[list[_Cell]], chains: list[list[_Cell]]) -> None:
    cells = [cell for row in rows for cell in row]
    for cell in cells:
        cell.x = 0
    for sweep in range(3 * _SWEEPS):
        for row in rows[::-1] if sweep % 2 else rows:
            _settle(row)
    sides = {cell: row[max(index - 1, 0) : index + 2] for row in rows for index, cell in enumerate(row)}
    for chain in 3 * chains:
        _straighten(chain[1:-1], sides)
    left = min(cell.x - cell.size.width / 2 for cell in cells)
    for cell in cells:
        cell.x += _MARGIN - left


def _apart(left: _Cell, right: _Cell) -> float:
    return (left.size.width + right.size.width) / 2 + left.beside + _GAP


def _pull(one: _Cell, other: _Cell) -> float:
    """A long edge resists bending, and one that is nearly upright is made so."""
    return (1 if one.is_node or other.is_node else 4) / (abs(one.x - other.x) + 30)


def _straighten(cells: list[_Cell], sides: dict[_Cell, list[_Cell]]) -> None:
    """Lines an edge's cells up, for as long a stretch as their neighbours leave room."""
    stretch: list[_Cell] = []
    least, most = -inf, inf
    for cell in cells:
        left, right = sides[cell][0], sides[cell][-1]
        low = -inf if left is cell else left.x + _apart(left, cell)
        high = inf if right is cell else right.x - _apart(cell, right)
        if max(least, low) > min(most, high):
            stretch, least, most = [], -inf, inf
        stretch, least, most = [*stretch, cell], max(least, low), min(most, high)
        x = min(max(stretch[0].x, least), most)
        for one in stretch if x != stretch[0].x else [cell]:
            one.x = x


def _settle(row: list[_Cell]) -> None:
    """As near to their neighbours as the cells can be, in order and apart: cells that press move as one."""
    offsets = list(accumulate(starmap(_apart, pairwise(row)), initial=0.0))
    blocks: list[tuple[float, float, int]] = []
    for cell, offset in zip(row, offsets, strict=False):
        pulls = [(one.x - offset, _pull(cell, one)) for one in [*cell.above, *cell.below] or [cell]]
        total, weight, count = sum(x * pull for x, pull in pulls), sum(pull for _, pull in pulls), 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / weight:
            before = blocks.pop()
            total, weight, count = total + before[0], weight + before[1], count + before[2]
        blocks.append((total, weight, count))
    places = (total / weight for total, weight, count in blocks for _ in range(count))
    for cell, offset, place in zip(row, offsets, places, strict=False):
        cell.x = place + offset


def _route(chain: list[_Cell], link: Link, middles: list[float], heights: list[float]) -> Route:
    source = chain[0]
    if len(chain) == 1:
        x, y = source.x + source.size.width / 2, middles[source.row]
        loop = [Point(x, y - 8), Point(x + _LOOP, y), Point(x, y + 8)]
        return Route(loop, Point(x + _LOOP + link.label.width / 2, y))
    way = 1 if source.row < chain[-1].row else -1
    points = [Point(_port(source, chain[1]), middles[source.row] + way * source.size.height / 2)]
    for cell in chain[1:-1]:
        if cell.row % 2 and not cell.size.width:
            continue  # with no label to pass through, it has the whole gap to turn in
        reach = way * heights[cell.row] / 2 if cell.row % 2 == 0 else 0
        points += dict.fromkeys(Point(cell.x, middles[cell.row] + by) for by in (-reach, reach))
    target = chain[-1]
    points.append(Point(_port(target, chain[-2]), middles[target.row] - way * target.size.height / 2))
    return Route(points, Point(chain[1].x, middles[chain[1].row]))


def _port(node: _Cell, toward: _Cell) -> float:
    """Edges share a node's side in the order in which they arrive."""
    side = node.below if toward.row > node.row else node.above
    step = min(18, (node.size.width - 28) / len(side))
    return node.x + step * (sum(other.x < toward.x for other in side) - (len(side) - 1) / 2)
