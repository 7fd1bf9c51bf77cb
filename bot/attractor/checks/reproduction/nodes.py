"""The node type, tool and prompt variable with which findings are reproduced.

What does the work is imported when there is some, so that a review without any pays nothing.
"""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, StringConstraints

from attractor.agent.tool import AnyTool, Arguments, Desk, Tool
from attractor.checks.reproduction.instructions import instructions
from attractor.checks.reproduction.site import Site
from attractor.checks.subject import Subject
from attractor.engine.nodes import NodeType, Visit
from attractor.record.evidence import vetting_in
from attractor.record.faults import Fault
from attractor.record.outcome import SUCCESS, Outcome
from attractor.record.proposals import Finding, standing
from attractor.record.secrets import REDACTED

if TYPE_CHECKING:
    from attractor.checks.reproduction.proving import Proving
    from attractor.checks.reproduction.rig import Rig
    from attractor.checks.reproduction.suggestions import Suggestions

_Script = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4_000)]
_Symptom = Annotated[str, StringConstraints(strip_whitespace=True, min_length=3, max_length=200)]


class ProveFinding(Arguments):
    """Have code run a script on fresh checkouts from after and before the change, to confirm a finding."""

    id: str
    script: _Script = Field(description="Bash with -e, run at the root. It fails if the fault occurs.")
    symptom: _Symptom = Field(description="Exact text that the output holds only when this fault occurs.")


class Reproductions:
    def __init__(self, subject: Subject, site: Site | None = None) -> None:
        self._subject = subject
        self._site = site

    @property
    def node_types(self) -> list[NodeType]:
        return [NodeType("review.suggestions", self._vet, evidence=True, uses_checkout=True)]

    @property
    def tools(self) -> list[AnyTool]:
        return [Tool("prove_finding", ProveFinding, self._prove, power="run")]

    @property
    def variables(self) -> dict[str, Callable[[Visit], str | Awaitable[str]]]:
        return {"review.proving": self._instructions}

    async def _instructions(self, visit: Visit) -> str:
        tools = visit.node.attributes.get("tools", "").lower()
        if tools and "prove_finding" not in tools and visit.run.journal.choices.may_run_code:
            return ""  # a repository's own graph may use the shipped prompt without the tool
        return await instructions(visit.run.journal, self._subject.repository, self._lent)

    async def _prove(self, call: ProveFinding, desk: Desk) -> str:
        return await self._proving.prove(call.id.strip(), call.script, call.symptom, desk)

    async def _vet(self, visit: Visit) -> Outcome:
        for finding in filter(_has_a_new_suggestion, standing(visit.run.journal.proposals.values())):
            await self._suggestions.settle(finding.id, visit)
        return SUCCESS

    @property
    def _lent(self) -> Site:
        if self._site is None:
            raise Fault("This registry only describes node types, and has nowhere to run code.")
        return self._site

    @cached_property
    def _rig(self) -> "Rig":
        from attractor.checks.reproduction.rig import Rig

        return Rig(self._subject, self._lent)

    @cached_property
    def _proving(self) -> "Proving":
        from attractor.checks.reproduction.proving import Proving

        return Proving(self._subject, self._rig)

    @cached_property
    def _suggestions(self) -> "Suggestions":
        from attractor.checks.reproduction.suggestions import Suggestions

        return Suggestions(self._subject, self._rig)


def _has_a_new_suggestion(finding: Finding) -> bool:
    """One that had a secret cut out of it is never offered."""
    offered = finding.suggestion is not None and REDACTED not in finding.suggestion
    return offered and not finding.earlier and not vetting_in(finding.evidence)
