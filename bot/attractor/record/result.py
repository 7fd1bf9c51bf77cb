"""A run as its caller sees it. Everything here is a view of the journal."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from attractor.record.entries import Ended, Interrupted, State, Step
from attractor.record.faults import Fault
from attractor.record.journal import Journal
from attractor.record.outcome import Status
from attractor.record.paths import node_of
from attractor.record.proposals import Coverage, Finding, Proposal, standing
from attractor.record.questions import Question
from attractor.record.studies import Study
from attractor.record.usage import Usage
from attractor.record.work import Dossier

_NOTHING = Usage.model_construct()


@dataclass(frozen=True)
class Stage:
    """One visit to a node that does work."""

    path: str
    status: Status | None
    """None if a fault cut it off, or if it is waiting for an answer."""
    notes: str
    seconds: float
    usage: Usage
    label: str = ""
    waiting: bool = False
    model: str = ""

    @classmethod
    def of(cls, visit: Step | Interrupted, usage: Usage, model: str = "") -> "Stage":
        path, seconds = visit.path, visit.seconds
        if isinstance(visit, Interrupted):
            return cls(path, None, visit.reason, seconds, usage, waiting=visit.waiting, model=model)
        outcome = visit.outcome
        return cls(path, outcome.status, outcome.notes, seconds, usage, outcome.preferred_label, model=model)

    @property
    def node(self) -> str:
        return node_of(self.path)


@dataclass(frozen=True)
class Result:
    state: State
    status: Status
    reason: str
    # asyncio.run takes the repr of what it returns, which would be slow for a long run.
    stages: tuple[Stage, ...] = field(repr=False)
    proposals: tuple[Proposal, ...]
    usage: Usage
    models: tuple[str, ...]
    seconds: float
    directory: Path
    pipeline: str
    questions: tuple[Question, ...]
    """Those that it is waiting on."""
    simulated: bool
    out_of_budget: bool = False
    last_response: str = ""
    """What the last model's step said at its end."""
    fault: Fault | None = None
    """What stopped the run."""
    context: dict[str, JsonValue] = field(default_factory=dict)
    """As the run left it. Empty in a result that was read from disk."""

    @classmethod
    def of(cls, journal: Journal) -> "Result":
        """A run with no ending is still at work, or was killed. It reads as stopped."""
        ended = journal.ended or Ended(
            state="stopped", status=Status.FAIL, reason="The run has not ended.", at=journal.seconds
        )
        asked = (journal.proposals[name] for name in ended.questions)
        stages = tuple(
            Stage.of(visit, journal.usage_by_path.get(path, _NOTHING), journal.model_by_path.get(path, ""))
            for path, visit in journal.visits.items()
            if isinstance(visit, Interrupted) or not visit.routing or path in journal.usage_by_path
        )
        said = (
            visit.outcome.context_updates
            for path, visit in reversed(journal.visits.items())
            if isinstance(visit, Step) and path in journal.usage_by_path
        )
        return cls(
            ended.state,
            ended.status,
            ended.reason,
            stages,
            tuple(journal.proposals.values()),
            journal.usage,
            tuple(journal.models),
            ended.at,
            journal.directory,
            journal.begun.pipeline,
            tuple(item for item in asked if isinstance(item, Question)),
            journal.choices.simulate,
            ended.out_of_budget,
            str(next(filter(None, (updates.get("last_response") for updates in said)), "")),
        )

    @property
    def findings(self) -> list[Finding]:
        """Those that stand, worst first."""
        return standing(self.proposals)

    @property
    def dropped(self) -> list[Finding]:
        return [item for item in self.proposals if isinstance(item, Finding) and item.dropped]

    @cached_property
    def coverage(self) -> Coverage | None:
        """The files of a part that was never begun count as unread."""
        planned, begun = self._planned, len(self._rounds) - 1
        if planned is None or not planned.parts:
            return planned
        shown = {path for part in planned.parts[:begun] for path in part}
        unread = (*planned.unread, *(path for part in planned.parts[begun:] for path in part))
        return planned.model_copy(update={"shown": len(shown), "unread": tuple(dict.fromkeys(unread))})

    @cached_property
    def owed(self) -> dict[str, int]:
        """The files that another review should take up, each with the line from which."""
        owed: dict[str, int] = {}
        last = len(self._rounds) - 1
        for number, part in enumerate(self._planned.parts if self._planned else (), 1):
            cut_off = number == last and self.state != "finished"
            if number > last or cut_off or _unfinished(self._rounds[number]):
                for path, line in part.items():
                    owed.setdefault(path, line)
        return owed

    @property
    def stalled(self) -> bool:
        """A review's first part was more than its budget or its turns could cover."""
        first = self._rounds[1] if len(self._rounds) > 1 else []
        cut_short = any(stage.status is Status.PARTIAL_SUCCESS for stage in _unfinished(first))
        return cut_short or (self.out_of_budget and len(self._rounds) == 2)

    @property
    def work(self) -> Dossier:
        """For a run that changes code: its definition of done, its proofs and its commits."""
        return Dossier.of(self.proposals)

    @property
    def study(self) -> Study | None:
        """The investigation, simulation or improvement that the run has concluded."""
        concluded = (item for item in reversed(self.proposals) if isinstance(item, Study) and item.concluded)
        return next(concluded, None)

    @property
    def unfinished(self) -> list[Stage]:
        """The last stage of each node that ended in less than success. In a review, that of each part."""
        return [stage for stages in self._rounds for stage in _unfinished(stages)]

    @property
    def finished(self) -> bool:
        """The run reached its exit, and every stage finished."""
        return self.state == "finished" and not self.unfinished

    @property
    def complete(self) -> bool:
        """Also, no file was left unread."""
        return self.finished and not (self.coverage and self.coverage.unread)

    @cached_property
    def _planned(self) -> Coverage | None:
        return next((item for item in self.proposals if isinstance(item, Coverage)), None)

    @cached_property
    def _rounds(self) -> list[list[Stage]]:
        """The stages before a review's first part, and then those of each part."""
        rounds: list[list[Stage]] = [[]]
        opener = self._planned and self._planned.node
        for stage in self.stages:
            if opener and stage.node == opener and stage.status is Status.SUCCESS and not stage.label:
                rounds.append([])
            rounds[-1].append(stage)
        return rounds


def _unfinished(stages: Iterable[Stage]) -> list[Stage]:
    latest = {stage.node: stage for stage in stages}
    return [stage for stage in latest.values() if stage.status not in (Status.SUCCESS, Status.SKIPPED)]
