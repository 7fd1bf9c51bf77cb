"""Sets aside what differs between any two runs of the same work. Pure."""

import re

from attractor.checks.reproduction.outputs import steady

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d:\d\d(?::\d\d(?: [A-Z]{3,4})?(?: \d{4})?)?"
_INDENTATION = re.compile(r"^(?:[+-]|\d+\t)?\s*")
"""Also behind a patch's sign, or a line's number."""
_NOISE = [
    (re.compile(pattern), stand_in)
    for pattern, stand_in in (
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


def quiet(line: str) -> str:
    for pattern, stand_in in _NOISE:
        line = pattern.sub(stand_in, line)
    return "".join(_INDENTATION.findall(line)) + steady(line, across_edits=False)


def first_difference(old: str, new: str) -> int | None:
    """The number of the first line that differs by more than noise, from 0."""
    if old == new:
        return None
    olds, news = old.split("\n"), new.split("\n")
    for number, (one, other) in enumerate(zip(olds, news, strict=False)):
        if one != other and quiet(one) != quiet(other):
            return number
    return None if len(olds) == len(news) else min(len(olds), len(news))
