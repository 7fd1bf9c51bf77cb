"""How far a drift review has come. It is a view of the journal, so it is exact wherever the run stopped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from attractor.checks.drift.ledger import Ledger
from attractor.checks.drift.survey import Survey
from attractor.record.artifacts import Artifacts
from attractor.record.entries import Interrupted, Step
from attractor.record.journal import Journal
from attractor.record.outcome import Status
from attractor.record.proposals import Coverage, Finding, standing
from attractor.record.result import Result, Stage
from attractor.record.stored import Stored

SURVEY = "drift-survey"
"""The artifact."""
HAND = "internal.drift.hand"
"""The key under which a step's outcome holds what it dealt. No model can set it."""
_LONGEST_TROUBLE = 600


class Hand(Stored):
    """What one model's step is given: a batch of documents, or findings."""

    step: str
    """The one that dealt it. The step after that, in the same branch, plays it."""
    batch: int | None = None
    findings: tuple[str, ...] = ()


def branch_of(path: str) -> str:
    return path.rpartition("/")[0]


def hands(journal: Journal) -> Iterator[tuple[Hand, Step | Interrupted | None]]:
    """Each with the visit that played it, if that has ended."""
    held: dict[str, Hand] = {}
    for path, visit in journal.visits.items():
        if hand := held.pop(branch_of(path), None):
            yield hand, visit
        dealt = visit.outcome.context_updates.get(HAND) if isinstance(visit, Step) else None
        if isinstance(dealt, dict) and dealt["step"] == path:
            held[branch_of(path)] = Hand.model_validate(dealt)
    yield from ((hand, None) for hand in held.values())


def survey_in(journal: Journal) -> Survey | None:
    kept = Artifacts(journal.directory, journal.secrets)
    return Survey.model_validate(kept.retrieve(SURVEY)) if SURVEY in kept else None


@dataclass(frozen=True)
class Progress:
    ledger: Ledger
    read: int
    """How many documents this run read to their end."""
    failed: bool
    """A step broke, or none got anywhere. Running out of budget on the way is no failure."""

    @classmethod
    def of(cls, survey: Survey, journal: Journal) -> "Progress":
        before, ended = survey.ledger, journal.ended
        played = [(hand, Stage.of(visit, journal.usage)) for hand, visit in hands(journal) if visit]
        done = [hand for hand, stage in played if stage.status is Status.SUCCESS]
        lost = [(hand, stage) for hand, stage in played if stage.status is not Status.SUCCESS]
        read = {hand.batch for hand in done}
        owed: dict[str, int] = {}
        for index, batch in enumerate(survey.batches):
            for part in () if index in read else batch:
                owed.setdefault(part.path, part.first)
        given_up = (hand.batch for hand, stage in lost if stage.status and hand.batch is not None)
        hard = {*before.hard, *(part.path for index in given_up for part in survey.batches[index])}
        found = standing(journal.proposals.values())
        sound = {one.id for one in before.findings} - {*before.unchecked}
        sound |= {name for hand in done for name in hand.findings}
        kept = [one for one in before.findings if one.id not in journal.proposals]
        findings = sorted([*found, *kept], key=lambda finding: finding.rank)
        causes = [
            *([ended.reason] if ended and ended.state != "finished" else []),
            *(f"A reviewer did not finish. {stage.notes}".strip() for _, stage in lost),
        ]
        changes = {
            # A document that no reader gets through must not use up every run's budget.
            "owed": dict(sorted(owed.items(), key=lambda item: item[0] in hard)),
            "hard": tuple(path for path in owed if path in hard),
            "findings": tuple(findings),
            "unchecked": tuple(one.id for one in findings if one.id not in sound),
        }
        ledger = before.model_copy(update=changes)
        if causes and not ledger.complete:
            ledger = ledger.model_copy(update={"trouble": causes[0][:_LONGEST_TROUBLE]})
        spent = bool(ended and ended.out_of_budget)
        excused = (Status.PARTIAL_SUCCESS, *([None] if spent else []))
        broke = bool(ended and ended.state != "finished" and not spent)
        broke |= any(stage.status not in excused for _, stage in lost)
        return cls(ledger, len(before.owed) - len(owed), broke or not (done or ledger.complete))

    @classmethod
    def after(cls, result: Result) -> "Progress | None":
        """None if the run is no drift review, or never got through its survey."""
        journal = Journal.read(result.directory)
        return cls.of(found, journal) if (found := survey_in(journal)) else None

    @property
    def coverage(self) -> Coverage:
        return Coverage(shown=self.read, skipped=self.ledger.skipped, unread=tuple(self.ledger.owed))

    def settled(self, result: Result) -> Result:
        """With the open findings alone, and with what was read up to the moment that it stopped."""
        others = (
            item
            for item in result.proposals
            if not isinstance(item, Finding | Coverage) or (isinstance(item, Finding) and not item.stands)
        )
        return replace(result, proposals=(*others, *self.ledger.open, self.coverage))
