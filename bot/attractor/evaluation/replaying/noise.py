"""Sets aside what differs between any two runs of the same work. Pure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from attractor.checks.reproduction.outputs import steady

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d:\d\d(?::\d\d(?: [A-Z]{3,4})?(?: \d{4})?)?"
_INDENTATION = re.compile(r"^(?:[+-]|\d+\t)?\s*")
"""Also behind a patch's sign, or a line's number."""
_WORD = re.compile(r"\w(?:[\w.:/-]*\w)?")
_SHORTEST_WORD, _SHORTEST_LINE = 4, 8
_NOISE = [
    (re.compile(pattern), stand_in)
    for pattern, stand_in in (
        # These would pass for a commit, an address and a rule across the page.
        (r"(?<=\.)\d+e(?=[+-]?\d+\b)", r"_\g<0>_"),
        (r"\b0x(?=[0-9a-fA-F]{6,8}\b)", "hex"),
        (r"(?<=[^=\s]) ?=== ?(?=[^=\s])", " IS "),
        (r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d[\d.,]*)?(?:Z| ?[+-]\d\d:?\d\d)?)?", "DATE"),
        (rf"\b(?:[A-Z][a-z]{{2}},? )?(?:{_MONTH} +\d\d?|\d\d {_MONTH} \d{{4}}) {_CLOCK}", "DATE"),
        (r"\b(?:\d+m)?\d+\.\d+ ?(?:[nµm]?s|secs?|seconds)\b", "TIME"),
        (r"\b[12]\d{9}\.\d+\b", "TIME"),
        (r"(?<![\w./-])/(?:home|Users|root|opt|private|var/folders)/(?:[\w.@+-]+/)+", "PATH/"),
        (r"\b(?:tmp|attractor-)[a-z0-9_]{8}\b|\btmp\.\w{10}\b|\bpytest-\d+\b", "NAME"),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "NAME"),
        # A commit's name turns on the second in which it was made. Longer digests are of contents.
        (r"\b(?:[0-9a-f]{40}|(?=\d*[a-f])[0-9a-f]{7,12})\b|(?<= )\d{7,9}(?=\] )", "COMMIT"),
        # A replay has no network, and its model is told so.
        (r" Commands run without a network\.|^Platform: \w+$", ""),
    )
]


@dataclass(frozen=True)
class Meant:
    """What the user has changed for the replay. It is never noise, whatever it looks like."""

    lines: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()

    @classmethod
    def by(cls, edits: Iterable[tuple[str, str]]) -> "Meant":
        lines, words = set[str](), set[str]()
        for was, now in edits:
            lines |= set(map(str.strip, was.split("\n"))) ^ set(map(str.strip, now.split("\n")))
            words |= _other_words(was, now)
        return cls(frozenset(line for line in lines if len(line) >= _SHORTEST_LINE), frozenset(words))

    def parts(self, one: str, other: str) -> bool:
        return not self.words.isdisjoint(_other_words(one, other)) or any(
            (line in one) != (line in other) for line in self.lines
        )


def _other_words(one: str, other: str) -> set[str]:
    words = set(_WORD.findall(one)) ^ set(_WORD.findall(other))
    return {word for word in words if len(word) >= _SHORTEST_WORD}


def quiet(line: str) -> str:
    for pattern, stand_in in _NOISE:
        line = pattern.sub(stand_in, line)
    return "".join(_INDENTATION.findall(line)) + steady(line, across_edits=False)


def first_difference(old: str, new: str, meant: Meant) -> int | None:
    """The number of the first line that differs by more than noise, from 0."""
    if old == new:
        return None
    olds, news = old.split("\n"), new.split("\n")
    for number, (one, other) in enumerate(zip(olds, news, strict=False)):
        if one != other and (quiet(one) != quiet(other) or meant.parts(one, other)):
            return number
    return None if len(olds) == len(news) else min(len(olds), len(news))
