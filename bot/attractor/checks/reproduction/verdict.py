"""Decides what runs of a script say about a finding. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from attractor.checks.reproduction.outputs import Seen, breakage, gist, lacks_a_package, shows

Verdict = Literal[
    "reproduced",
    "there_before",
    "passes",
    "too_slow",
    "broken",
    "no_symptom",
    "base_unknown",
    "base_unclear",
    "flaky",
    "unrelated",
]
SETTLING: tuple[Verdict, ...] = ("reproduced", "there_before")


@dataclass(frozen=True)
class Claim:
    script: str
    symptom: str
    changed_lines: frozenset[str] = frozenset()
    """Of the diff. A traceback that quotes them differs for that reason alone."""
    in_a_new_file: bool = False
    changes_dependencies: bool = False

    def shown_by(self, seen: Seen) -> bool:
        return shows(seen, self.script, self.symptom)

    def alike(self, head: Seen, base: Seen, exact_in: str) -> bool:
        return len({gist(seen, self.script, self.changed_lines, exact_in) for seen in (head, base)}) == 1

    def is_of_breakage(self, head: Seen) -> bool:
        """Whether the fault is that the code can't be loaded or built."""
        if self.changes_dependencies and lacks_a_package(head):
            return False  # what is installed may be the default branch's
        return self.shown_by(Seen(head.exit_code, "\n".join(breakage(head, self.script))))


def judge(claim: Claim, heads: Sequence[Seen], bases: Sequence[Seen], spoiled: Seen | None) -> Verdict:
    """Of the runs so far. More of them can only take a settling verdict away.

    `spoiled` is a run at the head in which the finding's file keeps its text, and can't be loaded.
    """
    first, *others = (_at_head(claim, head) for head in heads)
    if first != "reproduced":
        return first
    verdicts = {_against(claim, head, base) for head in heads for base in bases} or {first}
    if set(others) - {first} or len(verdicts) > 1 or len({base.passed for base in bases}) > 1:
        return "flaky"
    if spoiled and claim.shown_by(spoiled) and heads[0].built:
        return "unrelated"
    return verdicts.pop()


def _at_head(claim: Claim, head: Seen) -> Verdict:
    if head.exit_code is None:
        return "too_slow"
    if head.passed:
        return "passes"
    if breakage(head, claim.script) and not claim.is_of_breakage(head):
        return "broken"
    return "reproduced" if claim.shown_by(head) else "no_symptom"


def _against(claim: Claim, head: Seen, base: Seen) -> Verdict:
    if base.passed:
        return "reproduced"
    if breakage(head, claim.script):
        return "broken"
    if base.exit_code is None or not base.built:
        return "base_unknown"
    if not claim.shown_by(base):
        # A symptom can be had from a line's number, or from a frame that the change added.
        return "base_unclear" if claim.alike(head, base, exact_in="") else "reproduced"
    alike = claim.alike(head, base, exact_in=claim.symptom)
    return "there_before" if alike and not claim.in_a_new_file else "base_unclear"
