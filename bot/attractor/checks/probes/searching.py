"""Tries users' regular expressions, within a limit of time."""

import json
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from attractor.checks.probes.shapes import Pattern
from attractor.record.faults import Fault
from attractor.workspace.process import spawn

SECONDS_EACH = 2
SECONDS_IN_ALL = 30

Matches = dict[Pattern, set[str]]
"""The texts that each pattern matches."""


class Search(NamedTuple):
    place: str
    patterns: Sequence[Pattern]
    texts: Sequence[str]


class TooSlow(Fault):
    pass


async def matched(searches: Sequence[Search]) -> list[Matches]:
    """One answer for each search."""
    tried = [(at, pattern) for at, search in enumerate(searches) for pattern in search.patterns]
    found: list[Matches] = [{} for _ in searches]
    if not tried:
        return found
    asked = [([(one.source, one.bits) for one in search.patterns], search.texts) for search in searches]
    argv = [sys.executable, "-I", "-S", "-Wignore", str(Path(__file__).with_name("searcher.py"))]
    async with spawn(
        argv, Path("/"), {}, json.dumps([SECONDS_EACH, SECONDS_IN_ALL, asked]).encode()
    ) as child:
        printed, complaint = await child.communicate()
    lines = printed.splitlines()
    if child.returncode in (-signal.SIGVTALRM, -signal.SIGPROF):
        at, pattern = tried[min(len(lines), len(tried) - 1)]
        raise TooSlow(
            f"{searches[at].place}: /{pattern.source[:200]}/ was still searching at the limit of "
            f"{SECONDS_EACH} s for a pattern, or {SECONDS_IN_ALL} s for all. "
            "Avoid nested repeats such as (a+)+, and a leading .*"
        )
    if child.returncode:
        raise Fault(f"The patterns could not be tried: {complaint.decode(errors='replace')[-500:]}")
    for (at, pattern), line in zip(tried, lines, strict=True):
        found[at][pattern] = {searches[at].texts[number] for number in json.loads(line)}
    return found
