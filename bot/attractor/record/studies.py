"""The results of `investigate`, `simulate` and `improve`. Only code writes their evidence and figures."""

from collections.abc import Mapping
from typing import Literal, TypeVar

from attractor.record.stored import Stored, Tagged
from attractor.record.work import Trial

Likelihood = Literal["high", "medium", "low"]
Standing = Literal["supported", "contested", "ruled out"]
FULL_MARK = 4


class Clue(Stored):
    """Lines that code found in a file, or a command that code ran."""

    stance: Literal["for", "against"]
    shows: str
    """A model's reading of it."""
    path: str = ""
    line: int = 0
    quote: str = ""
    trial: Trial | None = None
    general: bool = False
    """The command prints the expected words without the repository's files too."""


class Hypothesis(Stored):
    id: str
    statement: str
    likelihood: Likelihood
    """A model's estimate."""
    clues: tuple[Clue, ...]

    @property
    def standing(self) -> Standing:
        stances = {clue.stance for clue in self.clues if clue.stance == "against" or not clue.general}
        return "ruled out" if "for" not in stances else "contested" if "against" in stances else "supported"


class Investigation(Tagged):
    kind: Literal["investigation"] = "investigation"
    id: str = "investigation"
    commit: str
    tree: str
    hypotheses: tuple[Hypothesis, ...] = ()
    """Once it is concluded, the likeliest first."""
    challenged: bool = False
    """A second model tried to refute them, and finished."""
    concluded: str = ""
    """The step that did. Until then it is not published."""

    @property
    def standing(self) -> list[Hypothesis]:
        return [one for one in self.hypotheses if one.standing != "ruled out"]


class Variable(Stored):
    name: str
    meaning: str
    value: int | float
    other: int | float
    """The value with which code tries whether it matters."""


class Figure(Stored):
    """One output, over all the runs."""

    mean: float
    deviation: float
    low: float
    """The 5th percentile."""
    high: float
    """The 95th."""


class Scenario(Stored):
    changes: dict[str, int | float]
    """Empty for the baseline."""
    figures: dict[str, Figure]
    digest: str
    """Of every output of every run."""
    moved: tuple[str, ...] = ()
    """The outputs that differ from the baseline's by more than noise."""


class Simulation(Tagged):
    """It is also stored as a file, from which it can be replayed."""

    kind: Literal["simulation"] = "simulation"
    id: str = "simulation"
    version: Literal[1]
    seed: int
    runs: int
    title: str = ""
    assumptions: tuple[str, ...] = ()
    variables: tuple[Variable, ...] = ()
    asked: tuple[str, ...] = ()
    """The scenarios that its author wanted, as they were written."""
    source: str = ""
    scenarios: tuple[Scenario, ...] = ()
    """The baseline first."""
    replay: Literal["", "same", "differs", "reseeded"] = ""
    """In a replay, how the baseline compares with the recorded one."""
    concluded: str = ""
    """The step that did. Until then it is not published."""


class Criterion(Stored):
    text: str
    weight: int = 1


class Mark(Stored):
    mark: int
    reason: str


class Round(Stored):
    step: str
    tree: str
    original: bool = False
    marks: tuple[Mark, ...] = ()
    """One for each criterion, or none."""
    score: float | None = None
    """From 0 to 1."""
    void: str = ""
    """Why it was not judged."""


class Improvement(Tagged):
    kind: Literal["improvement"] = "improvement"
    id: str = "improvement"
    tree: str
    """What the run found."""
    file: str = ""
    """Empty for a text that is no file of the repository."""
    rubric: tuple[Criterion, ...] = ()
    rubric_given: bool = False
    """A person wrote it, and not a model."""
    threshold: float
    most_rounds: int
    check: str = ""
    rounds: tuple[Round, ...] = ()
    stop: Literal["", "threshold", "plateau", "rounds"] = ""
    text: str = ""
    """The best round's, if there is no file."""
    overtaken: bool = False
    """Someone changed the file during the run, so it is no longer what was judged."""
    concluded: str = ""
    """The step that did. Until then it is not published."""

    @property
    def best(self) -> Round | None:
        """The earliest of those with the highest score."""
        judged = (one for one in self.rounds if one.score is not None)
        return max(judged, key=lambda one: one.score or 0, default=None)


Study = Investigation | Simulation | Improvement
S = TypeVar("S", Investigation, Simulation, Improvement)


def study_among(proposals: Mapping[str, object], kind: type[S]) -> S | None:
    found = proposals.get(kind.model_fields["id"].default)
    return found if isinstance(found, kind) else None
