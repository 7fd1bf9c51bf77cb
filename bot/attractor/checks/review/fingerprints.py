"""Finds a finding's lines again in a later version of their file. Pure.

Fingerprints are stored in markers, so the way in which they are made can't change.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from zlib import crc32

_REACH = 5
_WORD = re.compile(r"\w")


class Lines:
    """Spacing doesn't count, so reindenting a line doesn't lose it."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.text = lines
        self._marks = list(map(_mark, lines))
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for number, mark in enumerate(self._marks, 1):
            self._places[mark].append(number)

    def fingerprint(self, span: range) -> str:
        """Lines that the file has more than once are also known by their neighbours."""
        first, whole = self._marks[span.start - 1], self._whole(span)
        repeated = len(self._copies(first, whole, len(span))) > 1
        return ".".join([str(len(span)), first, whole, *(self._neighbours(span) if repeated else ())])

    def find(self, fingerprint: str, near: int) -> range | None:
        length, first, whole, *neighbours = fingerprint.split(".")

        def likeness(span: range) -> int:
            return sum(a == b for a, b in zip(neighbours, self._neighbours(span), strict=False))

        spans = [span for span in self._copies(first, whole, int(length)) if not neighbours or likeness(span)]
        return min(spans, key=lambda span: (-likeness(span), abs(span.start - near)), default=None)

    def _copies(self, first: str, whole: str, length: int) -> list[range]:
        spans = (range(number, number + length) for number in self._places.get(first, ()))
        return [span for span in spans if self._whole(span) == whole]

    def _whole(self, span: range) -> str:
        return _mark("".join(self._marks[span.start - 1 : span.stop - 1]))

    def _neighbours(self, span: range) -> tuple[str, str]:
        """The nearest line on each side that holds more than punctuation."""
        above = reversed(self.text[max(span.start - 1 - _REACH, 0) : span.start - 1])
        below = self.text[span.stop - 1 : span.stop - 1 + _REACH]
        before, after = (next(filter(_WORD.search, side), "") for side in (above, below))
        return _mark(before), _mark(after)


def _mark(text: str) -> str:
    return f"{crc32(''.join(text.split()).encode(errors='replace')):08x}"
