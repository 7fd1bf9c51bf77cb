"""The engine's events under the names that the spec gives them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from attractor.record import events
from attractor.record.artifacts import Artifacts
from attractor.record.checkpoint import now
from attractor.record.entries import Ended, Interrupted, Step
from attractor.record.outcome import Status
from attractor.record.paths import node_of
from attractor.record.secrets import Secrets

MOST_CALL_EVENTS = 20_000
"""Of tools and models, in one job's part of a run."""

_LONGEST_TEXT = 2_000


class Told(NamedTuple):
    kind: str
    data: dict[str, object]


def told(kind: str, **data: object) -> Told:
    brief = {name: one[:_LONGEST_TEXT] if isinstance(one, str) else one for name, one in data.items()}
    return Told(kind, {"time": now(), **brief})


class Narration:
    """Only text that the journal has cleared of secrets is passed on."""

    def __init__(self, directory: Path) -> None:
        self._artifacts = Artifacts(directory, Secrets())
        self.active: dict[str, int] = {}
        """The steps at work, each with its place among those that this job has begun."""
        self._steps = self._calls = 0
        self._began: dict[tuple[str, str], float] = {}
        self._branches: defaultdict[str, list[str]] = defaultdict(list)
        self._passed: defaultdict[str, Counter[bool]] = defaultdict(Counter)

    def of(self, event: events.Event) -> Iterator[Told]:
        match event:
            case events.StepStarted(path):
                self.active[path], self._steps = self._steps, self._steps + 1
                yield self._stage("StageStarted", path)
            case events.StepRetrying(path, attempt, delay, reason):
                yield self._stage("StageFailed", path, error=reason, will_retry=True)
                yield self._stage("StageRetrying", path, attempt=attempt, delay=delay)
            case Step() | Interrupted():
                yield from self._ending(event)
                self.active.pop(event.path, None)
            case events.BranchStarted() | events.BranchEnded():
                yield from self._branch(event)
            case events.QuestionAsked(question):
                yield told("InterviewStarted", question=question.text, stage=question.id)
            case events.QuestionAnswered(question, timed_out):
                kind = "InterviewTimeout" if timed_out else "InterviewCompleted"
                yield told(kind, question=question.text, stage=question.id, answer=question.answer)
            case events.ModelReplied(path, usage) if self._may_tell_a_call():
                yield self._stage("ModelReplied", path, tokens=usage.tokens, usd=usage.usd)
            case events.ToolCalled(path, tool, error) if self._may_tell_a_call():
                yield self._stage("ToolCalled", path, tool=tool[:100], error=error)
            case Ended():
                self.active.clear()
                yield _conclusion(event, len(self._artifacts.names()))

    def _may_tell_a_call(self) -> bool:
        self._calls += 1
        return self._calls <= MOST_CALL_EVENTS

    def _stage(self, kind: str, path: str, **data: object) -> Told:
        return told(kind, name=node_of(path), path=path, index=self.active.get(path), **data)

    def _ending(self, visit: Step | Interrupted) -> Iterator[Told]:
        path, duration = visit.path, visit.seconds
        if isinstance(visit, Interrupted):
            if not visit.waiting:
                yield self._stage("StageFailed", path, error=visit.reason, will_retry=False)
            return
        if self._branches.pop(path, None):
            passed = self._passed.pop(path, Counter())
            counts = {"success_count": passed[True], "failure_count": passed[False]}
            yield self._stage("ParallelCompleted", path, duration=duration, **counts)
        if visit.outcome.status in (Status.FAIL, Status.RETRY):
            yield self._stage("StageFailed", path, error=visit.outcome.notes, will_retry=False)
        else:
            yield self._stage("StageCompleted", path, duration=duration, status=visit.outcome.status.value)
        yield told("CheckpointSaved", node_id=node_of(path), path=path)

    def _branch(self, event: events.BranchStarted | events.BranchEnded) -> Iterator[Told]:
        path, branch, begun = event.path, event.branch, self._branches[event.path]
        if isinstance(event, events.BranchStarted):
            if not begun:
                yield self._stage("ParallelStarted", path, branch_count=event.among)
            begun.append(branch)
            self._began[path, branch] = monotonic()
            yield told("ParallelBranchStarted", branch=branch, path=path, index=len(begun) - 1)
        else:
            self._passed[path][event.status.passed] += 1
            facts = {"duration": round(monotonic() - self._began[path, branch], 3)}
            facts |= {"index": begun.index(branch), "success": event.status.passed}
            yield told("ParallelBranchCompleted", branch=branch, path=path, **facts)


def _conclusion(ended: Ended, artifacts: int) -> Told:
    match ended.state:
        case "finished":
            return told(
                "PipelineCompleted", duration=ended.at, status=ended.status.value, artifact_count=artifacts
            )
        case "waiting":
            return told("PipelineWaiting", duration=ended.at, questions=list(ended.questions))
    kind = "PipelineFailed" if ended.state == "failed" else "PipelineStopped"
    return told(kind, duration=ended.at, error=ended.reason)
