"""Which known bugs a finding is on. Only its place counts, and never its words. Pure."""

from collections.abc import Sequence

from attractor.evaluation.cases import Bug
from attractor.evaluation.records import Reported
from attractor.record.proposals import Finding

NEAR = 3
LONGEST_QUOTE = 15
"""Otherwise a finding that quotes a whole file would be on every bug in it."""


def matched(finding: Finding, bugs: Sequence[Bug]) -> Reported:
    last = min(finding.last_line, finding.line + LONGEST_QUOTE - 1)
    reach = range(finding.line - NEAR, last + NEAR + 1)
    fixes = tuple(bug.fix for bug in bugs if any(line in reach for line in bug.lines.get(finding.path, ())))
    return Reported(path=finding.path, line=finding.line, title=finding.title, bugs=fixes)
