"""Merges findings that say the same thing about the same lines. Pure."""

import re
from collections.abc import Iterable

from attractor.record.proposals import Finding

_ALIKE = 0.5


def merge_duplicates(findings: Iterable[Finding]) -> list[Finding]:
    """The same findings, with each duplicate marked as merged into the one that is kept."""
    kept: list[Finding] = []
    merged = []
    for finding in sorted(findings, key=_precedence):
        index = next((index for index, other in enumerate(kept) if _same(finding, other)), None)
        if index is None or finding.earlier:
            kept.append(finding)
        else:
            kept[index], duplicate = merged_into(kept[index], finding)
            merged.append(duplicate)
    return kept + merged


def merged_into(kept: Finding, duplicate: Finding) -> tuple[Finding, Finding]:
    reviewers = tuple(sorted({*kept.reviewers, *duplicate.reviewers}))
    return kept.model_copy(update={"reviewers": reviewers}), duplicate.model_copy(
        update={"merged_into": kept.id}
    )


def _precedence(finding: Finding) -> tuple[object, ...]:
    """What has been posted is kept first, and then what has had its second look."""
    return not finding.earlier, not finding.part, finding.rank[0], finding.suggestion is None, finding.rank


def _same(a: Finding, b: Finding) -> bool:
    """One line can hold two faults, so the words must agree too. The second look judges the rest."""
    if a.path != b.path or a.line > b.last_line or b.line > a.last_line:
        return False
    if set(a.reviewers) & set(b.reviewers) and a.title != b.title:
        return False  # a reviewer that wrote both meant two
    return overlap(a.title, b.title) == 1 or overlap(f"{a.title} {a.body}", f"{b.title} {b.body}") > _ALIKE


def overlap(first: str, second: str) -> float:
    a, b = (set(re.findall(r"\w+", text.lower())) for text in (first, second))
    return len(a & b) / (len(a | b) or 1)
