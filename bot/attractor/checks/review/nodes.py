"""The node types and prompt variables of a review."""

from collections.abc import Callable
from functools import cached_property

from attractor.agent.tool import AnyTool
from attractor.checks.prose import quoted
from attractor.checks.review.duplicates import merge_duplicates
from attractor.checks.review.findings import FindingTools
from attractor.checks.review.reading import Reading, printable
from attractor.checks.subject import Subject
from attractor.engine.nodes import NodeType, Visit
from attractor.record.outcome import SUCCESS, Outcome, Status
from attractor.record.proposals import standing
from attractor.record.templates import Templates

_EMPTY = Outcome.model_construct(status=Status.SUCCESS, preferred_label="empty")
_templates = Templates(__file__, printable=printable)


class ReviewChecks:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    @property
    def node_types(self) -> list[NodeType]:
        return [
            NodeType("review.diff", self._diff, evidence=True),
            NodeType("review.merge", _merge, evidence=True),
        ]

    @property
    def tools(self) -> list[AnyTool]:
        return FindingTools(self._subject).tools

    @property
    def variables(self) -> dict[str, Callable[[Visit], str]]:
        """These are views, so they are never copied into the context, where a model could overwrite them."""
        return {
            "review.diff": lambda visit: self._reading.text,
            "review.base": lambda visit: self._subject.change.base,
            "review.description": lambda visit: quoted(
                visit.run.journal.params.get("description") or "(none)"
            ),
            "review.findings": lambda visit: _templates.render(
                "findings", findings=standing(visit.run.journal.proposals.values())
            ),
        }

    @cached_property
    def _reading(self) -> Reading:
        return Reading.of(self._subject.change)

    async def _diff(self, visit: Visit) -> Outcome:
        coverage = self._reading.coverage
        visit.run.journal.propose(visit.path, coverage)
        return SUCCESS if coverage.shown else _EMPTY


async def _merge(visit: Visit) -> Outcome:
    journal = visit.run.journal
    findings = merge_duplicates(standing(journal.proposals.values()))
    for finding in findings:
        if finding != journal.proposals[finding.id]:
            journal.propose(visit.path, finding)
    return SUCCESS if findings else _EMPTY
