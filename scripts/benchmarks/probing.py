"""A scripted reviewer that reports findings wherever a comment is hard to place."""

import re
from dataclasses import dataclass
from random import Random

from scripts.benchmarks.prompt import DONE, hunks_in, lens_of
from tests.standins.models import Call, Say

_HUNKS_FOR_A_LENS = 2
_MARGIN = 8
_LONGEST_RANGE = 30


@dataclass
class Probe:
    """One reported finding."""

    title: str
    place: str
    path: str
    lines: dict[int, str]
    """What was quoted, without the blank lines at its ends."""
    in_one_hunk: bool
    suggestion: str | None
    answer: str = ""

    @property
    def span(self):
        return min(self.lines), max(self.lines)

    @property
    def recorded(self):
        return self.answer.startswith("Recorded as ")


@dataclass
class Lookup:
    """A call that reads or searches a file."""

    call: Call
    answer: str = ""


class ProbingReviewer:
    """Each lens looks around some hunks, then reports on them, then finishes. The second look drops none."""

    def __init__(self, seed):
        self._seed = seed
        self._conversations = {}
        self.probes = []
        self.lookups = []

    def __call__(self, request):
        lens = lens_of(request)
        if lens is None:
            return DONE
        if request.turn == 0:
            self._conversations[lens] = self._converse(lens, hunks_in(request.prompt))
        return self._conversations[lens].send(request.results or None)

    def _converse(self, lens, hunks):
        random = Random(f"{self._seed} {lens}")
        hunks = random.sample(hunks, min(len(hunks), _HUNKS_FOR_A_LENS))
        reads = [Lookup(_read_around(hunk)) for hunk in hunks]
        searches = [Lookup(call) for hunk in hunks if (call := _search_for(hunk))]
        yield from _ask(reads + searches, [lookup.call for lookup in reads + searches])
        self.lookups += reads + searches

        probes, calls = [], []
        for hunk, read in zip(hunks, reads, strict=True):
            seen = {int(number): text for number, text in re.findall(r"(?m)^(\d+)\t(.*)", read.answer)}
            # Reading a symbolic link gives the lines of another file.
            seen = (seen if hunk.lines.items() & seen.items() else {}) | hunk.lines
            for place, numbers in _places(hunk, seen, random):
                # Titles and bodies share no word, so that no two findings are merged as duplicates.
                title = f"Probe{lens.capitalize()}{len(probes):03}"
                probe, call = _report(
                    title, place, hunk, {number: seen[number] for number in numbers}, random
                )
                probes.append(probe)
                calls.append(call)
        self.probes += probes
        yield from _ask(probes, calls)
        yield DONE


def _ask(askers, calls):
    if calls:
        for asker, answer in zip(askers, (yield Say(calls=calls)), strict=True):
            asker.answer = answer


def _read_around(hunk):
    first = max(1, min(hunk.lines) - _MARGIN)
    last = max(hunk.lines) + _MARGIN
    return Call("read_file", {"path": hunk.path, "offset": first, "limit": last - first + 1})


def _search_for(hunk):
    word = re.search(r"[A-Za-z]{4,}", "\n".join(hunk.lines.values()))
    return word and Call("grep", {"pattern": word[0], "path": hunk.path})


def _places(hunk, seen, random):
    """Names and ranges of lines that have been seen and are not all blank."""
    first, last = min(hunk.lines), max(hunk.lines)
    written = [number for number in sorted(seen) if seen[number].strip()]
    inside = [number for number in written if number in hunk.lines]
    above = [number for number in written if number < first]
    below = [number for number in written if number > last]

    def any_of(numbers):
        return [random.choice(numbers)] if numbers else []

    start = random.randint(first, last)
    ends = {
        "first line": inside[:1],
        "last line": inside[-1:],
        "added line": any_of([number for number in inside if number in hunk.added]),
        "context line": any_of([number for number in inside if number not in hunk.added]),
        "range": [start, min(last, start + random.randint(1, 6))],
        "whole hunk": [first, last],
        "over the top": above and [above[-1], min(last, first + random.randint(0, 3))],
        "over the bottom": below and [max(first, last - random.randint(0, 3)), below[0]],
        "over both edges": above and below and [above[-1], below[0]],
        "next to the hunk": any_of(above[-1:] + below[:1]),
        "away from the hunk": any_of(above[:1] + below[-1:]),
    }
    for place, pair in ends.items():
        numbers = range(pair[0], pair[-1] + 1) if pair else ()
        if len(numbers) <= _LONGEST_RANGE and seen.keys() >= set(numbers) and set(numbers) & set(written):
            yield place, numbers


def _report(title, place, hunk, quoted, random):
    written = [number for number, text in quoted.items() if text.strip()]
    lines = {number: quoted[number] for number in range(written[0], written[-1] + 1)}
    quote = "\n".join(quoted.values())
    suggestion = f"{quote} Mended{title}" if lines == quoted and random.random() < 0.5 else None
    arguments = {
        "path": hunk.path,
        "line": min(quoted),
        "quote": quote,
        "severity": random.choice(["high", "medium", "low"]),
        "title": title,
        "body": f"About{title}.",
        "suggestion": suggestion,
    }
    probe = Probe(title, place, hunk.path, lines, lines.keys() <= hunk.lines.keys(), suggestion)
    return probe, Call("report_finding", arguments)
