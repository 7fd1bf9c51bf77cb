"""Text for a terminal, as spans with a style. Whoever prints it decides whether to use colour."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attractor.checks.prose import without_invisible

_COLOUR_OR_MOVEMENT = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Span(NamedTuple):
    text: str
    style: str = ""
    """Any of bold, dim and a colour, such as "bold red"."""


Line = Sequence[Span | str]


def spans(line: Line) -> list[Span]:
    return [Span(line)] if isinstance(line, str) else [Span(x) if isinstance(x, str) else x for x in line]


def printable(text: str) -> str:
    """Without anything that a terminal would obey, or that would reorder or hide what is read."""
    if text.isascii() and text.isprintable():
        return text
    return without_invisible(_COLOUR_OR_MOVEMENT.sub("", text))


def one_line(text: str, most: int = 200) -> str:
    text = " ".join(printable(text).split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def indented(text: str) -> str:
    return "\n".join(f"  {line}".rstrip() for line in text.strip("\n").split("\n"))


def aligned(rows: Sequence[Sequence[Span]], right: Sequence[int] = ()) -> Iterator[list[Span]]:
    """Pads cells into columns, and leaves out a column that is empty. `right` are those that hold figures."""
    widths = [max(len(cell.text) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        last = max((index for index, cell in enumerate(row) if cell.text), default=0)
        line = []
        for index, (cell, width) in enumerate(zip(row[: last + 1], widths, strict=False)):
            if width:
                text = cell.text.rjust(width) if index in right else cell.text
                line.append(Span(text if index == last else text.ljust(width + 2), cell.style))
        yield line
