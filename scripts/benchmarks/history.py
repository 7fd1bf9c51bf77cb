"""Chooses the commits of a repository to replay."""

from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tests.standins.github import git

TRAITS = ("rename", "deletion", "binary", "large", "merge", "branch", "mode")

_LARGE_LINES = 2_000
_LARGE_FILES = 50
_PLAIN_MODES = {"000000", "100644"}


@dataclass
class Case:
    source: Path
    base: str
    head: str
    traits: set[str] = field(default_factory=set)
    """A merge is replayed as itself, and as the `branch` that it merged, whose base has moved on."""


def choose(source, count, seed):
    """One commit for each trait that the history has, as far as `count` allows, and the rest at random."""
    cases = list(_cases(source))
    Random(seed).shuffle(cases)
    chosen = []
    for trait in TRAITS:
        if not any(trait in case.traits for case in chosen):
            having = (case for case in cases if trait in case.traits and _mergeable(case))
            chosen += filter(None, [next(having, None)])
    for case in cases:
        if len(chosen) >= count:
            break
        if case not in chosen and _mergeable(case):
            chosen.append(case)
    return chosen[:count]


def _mergeable(case):
    """GitHub starts no run for a pull request with a conflict. A trial merge must not write to the source."""
    if "branch" not in case.traits:
        return True
    with TemporaryDirectory() as scratch:
        objects = case.source / git.text(case.source, "rev-parse", "--git-path", "objects")
        variables = {"GIT_OBJECT_DIRECTORY": scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(objects)}
        merge = git.run(
            case.source, "merge-tree", "--write-tree", case.base, case.head, environment=variables
        )
    return merge.returncode == 0


def _cases(source):
    options = ("--format=%x00%H %P", "--raw", "--numstat", "--find-renames", "--diff-merges=first-parent")
    for entry in git.text(source, "log", *options, "HEAD", "--").split("\0")[1:]:
        header, *rows = filter(None, entry.split("\n"))
        head, *parents = header.split()
        if not parents or not rows:
            continue
        yield Case(source, parents[0], head, _traits(rows) | ({"merge"} if parents[1:] else set()))
        if parents[1:]:
            yield Case(source, parents[0], parents[1], {"branch"})


def _traits(rows):
    files = [row[1:].split()[:5] for row in rows if row.startswith(":")]
    counts = [count for row in rows if not row.startswith(":") for count in row.split("\t")[:2]]
    lines = sum(int(count) for count in counts if count != "-")
    has = {
        "rename": any(status[0] == "R" for *_, status in files),
        "deletion": any(status == "D" for *_, status in files),
        "binary": "-" in counts,
        "large": lines >= _LARGE_LINES or len(files) >= _LARGE_FILES,
        "mode": any(old != new and {old, new} - _PLAIN_MODES for old, new, *_ in files),
    }
    return {trait for trait, present in has.items() if present}
