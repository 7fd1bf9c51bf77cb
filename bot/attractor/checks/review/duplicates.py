"""Merges findings that say the same thing about the same lines. Pure."""

import re
from collections.abc import Iterable

from attractor.record.proposals import Finding

_ALIKE = 0.5


def merge_duplicates(findings: Iterable[Finding]) -> list[Finding]:
    """The same findings, with each duplicate marked as merged into the one that is kept."""
    kept: list[Finding] = []
    merged = []
    for finding in sorted(findings, key=lambda item: (item.rank[0], item.suggestion is None, item.rank)):
        index = next((index for index, other in enumerate(kept) if _same(finding, other)), None)
        if index is None:
            kept.append(finding)
        else:
            reviewers = tuple(sorted({*kept[index].reviewers, *finding.reviewers}))
            kept[index] = kept[index].model_copy(update={"reviewers": reviewers})
            merged.append(finding.model_copy(update={"merged_into": kept[index].id}))
    return kept + merged


def _same(a: Finding, b: Finding) -> bool:
    """One line can hold two faults, so the words must agree too. The second look judges the rest."""
    if a.path != b.path or a.line > b.last_line or b.line > a.last_line:
        return False
    if set(a.reviewers) & set(b.reviewers) and a.title != b.title:
        return False  # a reviewer that wrote both meant two
    return _overlap(a.title, b.title) == 1 or _overlap(f"{a.title} {a.body}", f"{b.title} {b.body}") > _ALIKE


def _overlap(first: str, second: str) -> float:
    a, b = (set(re.findall(r"\w+", text.lower())) for text in (first, second))
    return len(a & b) / (len(a | b) or 1)
