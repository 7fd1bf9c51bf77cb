"""Hands the work out to the branches, one piece at a time, for as long as the budget lasts."""

from pydantic import JsonValue

from attractor.checks.drift.progress import HAND, Hand, Progress, branch_of, hands
from attractor.checks.drift.survey import Survey
from attractor.engine.nodes import Visit
from attractor.record.entries import Step
from attractor.record.faults import BudgetSpent, Fault
from attractor.record.journal import Journal
from attractor.record.outcome import Outcome, Status
from attractor.record.proposals import Finding, standing

FINDINGS_AT_ONCE = 20
_READING_SHARE = 0.75
"""Of the budget. The rest is for the second look."""


class Dealer:
    def __init__(self, survey: Survey, journal: Journal) -> None:
        self.survey = survey
        self._journal = journal
        earlier = list(hands(journal))
        self._held = {branch_of(hand.step): hand for hand, step in earlier if not isinstance(step, Step)}
        self._next = 1 + max((hand.batch for hand, _ in earlier if hand.batch is not None), default=-1)
        self._began_at = self._next
        ledger = survey.ledger
        self._looked_at = {one.id for one in ledger.findings} - {*ledger.unchecked} | ledger.dismissed.keys()
        self._looked_at |= {name for hand, _ in earlier for name in hand.findings}

    def hand_of(self, visit: Visit) -> Hand:
        if hand := self._held.get(branch_of(visit.path)):
            return hand
        raise Fault(f'"{visit.node.id}" was dealt nothing. Put a node with type="drift.take" just before it.')

    def take(self, visit: Visit) -> Outcome:
        """Findings come before more reading, so that a spent budget leaves few without a second look."""
        self._held.pop(branch_of(visit.path), None)
        if waiting := [finding.id for finding in self._waiting()][:FINDINGS_AT_ONCE]:
            self._looked_at.update(waiting)
            return self._deal(Hand(step=visit.path, findings=tuple(waiting)), "findings")
        if self._next == len(self.survey.batches):
            return Outcome(status=Status.SUCCESS, preferred_label="empty")
        if not self._affords_more(visit.run.budget.used):
            self._journal.propose(visit.path, Progress.of(self.survey, self._journal).coverage)
            raise BudgetSpent("The budget allows no more reading. To allow more, raise `drift.max_usd`.")
        self._next += 1
        return self._deal(Hand(step=visit.path, batch=self._next - 1), "documents")

    def _deal(self, hand: Hand, label: str) -> Outcome:
        self._held[branch_of(hand.step)] = hand
        dealt: dict[str, JsonValue] = {HAND: hand.model_dump(mode="json", exclude_unset=True)}
        return Outcome(status=Status.SUCCESS, preferred_label=label, context_updates=dealt)

    def _waiting(self) -> list[Finding]:
        """A reader that is still at work may yet correct its own."""
        batches = (hand.batch for hand in self._held.values() if hand.batch is not None)
        being_read = {part.path for batch in batches for part in self.survey.batches[batch]}
        found = standing(self._journal.proposals.values())
        return [one for one in found if one.id not in self._looked_at and one.path not in being_read]

    def _affords_more(self, used: float) -> bool:
        """A reader that is cut off is money lost, so none begins unless all at work are likely to finish."""
        dealt = self._next - self._began_at
        return not dealt or used + used / dealt * (len(self._held) + 1) <= _READING_SHARE
