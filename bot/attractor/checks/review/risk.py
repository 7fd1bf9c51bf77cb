"""The order in which a change is read: the riskiest first, and related files together. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from attractor.checks.suites.layout import is_test
from attractor.workspace.diff import FileDiff

_PROSE = re.compile(r"\.(md|mdx|rst|txt|adoc)$|(^|/)(docs?|examples?)/", re.IGNORECASE)
_SENSITIVE_PATH = re.compile(
    r"auth(?!ors?\b)|login|session|passw|secret|token|crypt|secur|permission|payment|billing|migrat|\.sql$"
    r"|\.github/workflows/|dockerfile"
)
_SENSITIVE_CODE = re.compile(
    r"passw|secret|credential|authori[sz]|authenticat|permission|crypt|subprocess|pickle|innerhtml|unsafe"
    r"|mutex|transaction|shell=|\b(?:eval|exec|execute|system|query|lock)\("
)
_TEST_AFFIX = re.compile(r"^test_|[._-]?(tests?|spec)$")
_LARGEST_FAMILY = 6


def in_reading_order(files: Iterable[FileDiff], part_size: int) -> list[list[FileDiff]]:
    """Groups of files that belong in one part, such as a module and its tests."""
    by_name: defaultdict[str, list[FileDiff]] = defaultdict(list)
    groups = []
    for file in files:
        if file.size > part_size:
            groups.append([file])
        else:
            by_name[_TEST_AFFIX.sub("", PurePosixPath(file.path).stem.lower())].append(file)
    for family in by_name.values():
        # A name that is everywhere, such as index, relates nothing.
        groups += [family] if len(family) <= _LARGEST_FAMILY else [[file] for file in family]

    def place(group: list[FileDiff]) -> tuple[bool, int, tuple[str, ...]]:
        risk, path = min((_risk(file), file.path) for file in group)
        # One huge file must not use up the budget for all the rest.
        return group[0].size > part_size, risk, PurePosixPath(path).parts

    return sorted(groups, key=place)


def _risk(file: FileDiff) -> int:
    """Lower is riskier."""
    if file.status == "deleted" or _PROSE.search(file.path):
        return 5
    if is_test(file.path):
        return 4
    code = "\n".join([*file.changed("+"), *file.changed("-")]).lower()
    sensitive = _SENSITIVE_PATH.search(file.path.lower()) or _SENSITIVE_CODE.search(code)
    # What exists already has callers to break.
    return (0 if sensitive else 2) + (file.status == "added")
