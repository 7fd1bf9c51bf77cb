"""A run's steps as a tree, with branches and child graphs below the steps that began them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from attractor.record.entries import Step
from attractor.record.journal import Journal
from attractor.record.paths import node_of
from attractor.record.questions import Question
from attractor.record.result import Stage
from attractor.record.usage import Usage
from attractor.views import standing


@dataclass
class Twig:
    """A step, or a group of steps: a fork's branch or a supervisor's cycle."""

    path: str
    is_step: bool = False
    standing: str = ""
    routing: bool = False
    label: str = ""
    notes: str = ""
    seconds: float | None = None
    usage: Usage = field(default_factory=Usage)
    """With that of the steps below."""
    below: list["Twig"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return node_of(self.path) if self.is_step else unquote(self.path.rpartition("/")[2])

    def every(self) -> Iterator["Twig"]:
        for twig in self.below:
            yield twig
            yield from twig.every()


def step_tree(journal: Journal, running: bool, active: Iterable[str] = ()) -> Twig:
    """The journal has only the steps that ended. The others are `active`, or known by their logs."""
    twigs = {"": Twig("")}

    def grow(path: str) -> Twig:
        if path not in twigs:
            above, _, last = path.rpartition("/")
            is_cycle = last.startswith("cycle#") and "#" in above.rpartition("/")[2]
            twigs[path] = Twig(path, is_step="#" in last and not is_cycle)
            grow(above).below.append(twigs[path])
        return twigs[path]

    for path, visit in journal.visits.items():
        twig, stage = grow(path), Stage.of(visit, twigs[""].usage)
        twig.is_step, twig.routing = True, isinstance(visit, Step) and visit.routing
        twig.standing, twig.seconds = standing.of_stage(stage), stage.seconds
        twig.label, twig.notes = stage.label, stage.notes
    for path, usage in journal.usage_by_path.items():
        grow(path).usage = usage
    if journal.ended is None:
        for path in (*active, *_with_logs(journal.directory / "steps")):
            grow(path)
    for question in journal.proposals.values():
        if isinstance(question, Question) and not isinstance(journal.visits.get(question.id), Step):
            twig = grow(question.id)
            if not twig.standing or question.answer is not None:
                twig.standing = "waiting" if running and question.answer is None else "stopped"
    _sum_up(twigs[""], running)
    return twigs[""]


def _with_logs(directory: Path, prefix: str = "") -> Iterator[str]:
    """A step's directory holds those of the steps below it."""
    for inner in sorted(directory.iterdir()) if directory.is_dir() else ():
        if inner.is_dir() and not inner.is_symlink():
            if "#" in inner.name:
                yield prefix + inner.name
            yield from _with_logs(inner, f"{prefix}{inner.name}/")


def _sum_up(twig: Twig, live: bool) -> None:
    """`live` says that a process may still come back to the steps here."""
    ended = twig.standing not in ("", "stopped", "waiting")
    for inner in twig.below:
        _sum_up(inner, live and not ended)
        if inner.usage.tokens:
            twig.usage += inner.usage
    if twig.is_step and live and twig.standing in ("", "stopped"):
        twig.standing, twig.notes, twig.seconds = "running", "", None
    if not twig.standing:
        inner_standings = {inner.standing for inner in twig.below}
        if twig.is_step:
            twig.standing = (
                "waiting" if inner_standings & {"stopped", "waiting"} == {"waiting"} else "stopped"
            )
        else:
            twig.standing = twig.below[-1].standing if twig.below else "stopped"
