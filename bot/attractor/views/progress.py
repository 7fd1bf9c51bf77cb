"""A run's events as lines, and the stages that are at work."""

from dataclasses import dataclass, field
from itertools import pairwise
from time import monotonic

from attractor.record.entries import Interrupted, Step
from attractor.record.events import (
    Event,
    ModelReplied,
    Notice,
    QuestionAnswered,
    StepRetrying,
    StepStarted,
    ToolCalled,
)
from attractor.record.paths import node_of
from attractor.record.result import Stage
from attractor.record.secrets import Secrets
from attractor.record.usage import Usage
from attractor.views import figures, standing
from attractor.views.lines import Line, Span, aligned, one_line, printable

_NAME_WIDTH = 16
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


@dataclass
class _AtWork:
    routing: bool = False
    began: float = field(default_factory=monotonic)
    usage: Usage = field(default_factory=Usage)
    doing: str = ""


def title(path: str) -> str:
    """A step's node, after the nodes whose child graphs it is in."""
    above = [part for part, below in pairwise(path.split("/")) if "#" in part and "#" in below]
    visit = path.rpartition("#")[2]
    return "/".join(map(node_of, [*above, path])) + ("" if visit == "1" else f" #{visit}")


class Progress:
    def __init__(self, secrets: Secrets, columns: bool = False) -> None:
        self._secrets = secrets
        self._columns = columns
        self._at_work: dict[str, _AtWork] = {}
        self._began = monotonic()
        self._usage = Usage()
        self._done = 0

    def line(self, event: Event) -> Line | None:
        """Takes an event in, and gives the line that it is worth."""
        match event:
            case Notice():
                return [Span("warning: ", "yellow"), self._secrets.redact(event.message)]
            case StepStarted():
                self._at_work[event.path] = _AtWork(event.routing)
            case StepRetrying():
                return [f"{title(event.path)}: attempt {event.attempt}. {self._brief(event.reason)}"]
            case QuestionAnswered(timed_out=True):
                return [f"{title(event.question.id)}: nobody answered in time."]
            case ToolCalled() if event.path in self._at_work:
                self._at_work[event.path].doing = self._brief(event.tool)
            case ModelReplied():
                self._at_work.setdefault(event.path, _AtWork()).usage += event.usage
                self._usage += event.usage
            case Interrupted() | Step():
                work = self._at_work.pop(event.path, None) or _AtWork()
                return self.recorded(event, work.usage)
        return None

    def recorded(self, step: Step | Interrupted, usage: Usage) -> Line | None:
        if isinstance(step, Step) and step.routing and not usage.tokens:
            return None
        self._done += 1
        return self._ended(Stage.of(step, usage))

    def board(self, most: int) -> list[Line]:
        """A line for each stage that is at work, and then the totals."""
        now = monotonic()
        spinner = _SPINNER[int(now * 10) % len(_SPINNER)]
        shown = [
            (path, work) for path, work in self._at_work.items() if work.usage.tokens or not work.routing
        ]
        rows = [
            [
                Span(f"{spinner} {one_line(title(path)):{_NAME_WIDTH}}", "cyan"),
                Span(f"{'running':11}", "cyan"),
                Span(f"{figures.duration(now - work.began):>6}"),
                *map(Span, figures.spending(work.usage)),
                Span(work.doing, "dim"),
            ]
            for path, work in shown[:most]
        ]
        counts = f"{len(shown)} running, {self._done:,} ended"
        total = Span(f"  {counts}, {figures.effort(now - self._began, self._usage)}", "dim")
        return [*aligned(rows, right=(2, 3)), [total]]

    def _ended(self, stage: Stage) -> Line:
        stands, name = standing.of_stage(stage), one_line(title(stage.path))
        look = standing.LOOKS[stands]
        label = f" → {self._brief(stage.label)}" if stage.label else ""
        notes = self._brief(stage.notes) if stage.status and stands != "success" else ""
        if not self._columns:
            effort = figures.effort(stage.seconds, stage.usage)
            return [f"{name}: {look.word} after {effort}{label}", f". {notes}" if notes else ""]
        spent = "".join(f"  {part}" for part in figures.spending(stage.usage) if part)
        return [
            Span(look.sign, look.style),
            f" {name:{_NAME_WIDTH}}  ",
            Span(f"{look.word:11}", look.style),
            f"  {figures.duration(stage.seconds):>6}{spent}{label}",
            Span(f"\n  {notes}" if notes else "", "dim"),
        ]

    def _brief(self, text: str) -> str:
        return one_line(self._secrets.redact(printable(text)))
