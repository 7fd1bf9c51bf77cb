"""Shows the part of a file that a failed edit most likely meant."""

import re
from collections.abc import Iterator
from itertools import islice

_CLUES = (re.compile(r"\S(?:[^\n]{0,198}\S)?"), re.compile(r"\w{3,40}"), re.compile(r"\w{4}"))
"""Lines, words and parts of words."""
_CLUES_OF_A_KIND = 16
_MOST_PLACES = 300
_COMPARED = 2_000
_LEAST_LIKENESS = 0.3
_MOST_LINES = 30
_WIDTH = 240


def nearest(text: str, wanted: str) -> str:
    """Only the places that share a rare clue with `wanted` are compared, so a large file costs little."""
    sample = wanted[:_COMPARED]
    target = _triples(sample)

    def likeness(place: tuple[int, int]) -> float:
        start = max(place[0] - place[1], 0)
        found = _triples(text[start : start + len(sample)])
        return 2 * len(found & target) / (len(found) + len(target) or 1)

    best = max(islice(_places(text, sample), _MOST_PLACES), key=likeness, default=None)
    if best is None or likeness(best) < _LEAST_LIKENESS:
        return "Nothing like it is there. Read the file again."
    place, offset = best
    anchor = text.count("\n", 0, place)
    first = max(anchor - sample.count("\n", 0, offset), 0)
    count = wanted.count("\n", 0, -1) + 1
    lines = text.removesuffix("\n").split("\n", first + count)[first : first + count]
    pairs = enumerate(zip(lines, wanted.split("\n"), strict=False))
    differing = next((index for index, (line, meant) in pairs if line != meant), 0)
    skipped = max(min(differing - _MOST_LINES // 2, len(lines) - _MOST_LINES), 0)
    column = place - text.rfind("\n", 0, place) - 1
    rows = (
        f"{index + 1}\t{_around(line, column if index == anchor else 0)}"
        for index, line in enumerate(lines[skipped : skipped + _MOST_LINES], first + skipped)
    )
    return "\n".join(["The nearest match is:", *rows])


def _places(text: str, sample: str) -> Iterator[tuple[int, int]]:
    """Where a clue is in the text and where in the sample, the rarest clues first."""
    clues: dict[str, int] = {}
    for kind in _CLUES:
        found = {match[0]: match.start() for match in kind.finditer(sample)}
        clues |= {clue: found[clue] for clue in sorted(found, key=len, reverse=True)[:_CLUES_OF_A_KIND]}
    for clue in sorted(clues, key=text.count):
        place = -1
        while (place := text.find(clue, place + 1)) >= 0:
            yield place, clues[clue]


def _triples(text: str) -> set[str]:
    text = " ".join(text.split())
    return {text[index : index + 3] for index in range(max(len(text) - 2, 1))}


def _around(line: str, column: int) -> str:
    start = max(min(column - _WIDTH // 2, len(line) - _WIDTH), 0)
    return "…" * (start > 0) + line[start : start + _WIDTH] + "…" * (start + _WIDTH < len(line))
