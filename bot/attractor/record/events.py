"""What a run tells its listener as it goes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from attractor.record.entries import Ended, Interrupted, Step
from attractor.record.outcome import Status
from attractor.record.questions import Question
from attractor.record.usage import Usage


@dataclass(frozen=True)
class RunStarted:
    pipeline: str
    directory: Path


@dataclass(frozen=True)
class RunSeen:
    """A job has a copy of a run, which it will not work on."""

    directory: Path


@dataclass(frozen=True)
class RunLetGo:
    """A job has dropped a run. If that had not reached its end, it never will."""

    key: str
    reason: str


@dataclass(frozen=True)
class Notice:
    """Something that the user should put right, and that doesn't stop the run."""

    message: str


@dataclass(frozen=True)
class StepStarted:
    path: str
    routing: bool


@dataclass(frozen=True)
class StepRetrying:
    path: str
    attempt: int
    """The attempt that is about to begin, counted from 1."""
    delay: float
    reason: str


@dataclass(frozen=True)
class BranchStarted:
    path: str
    """The fork's step."""
    branch: str
    among: int = 0
    """How many branches the fork has."""


@dataclass(frozen=True)
class BranchEnded:
    path: str
    branch: str
    status: Status


@dataclass(frozen=True)
class QuestionAsked:
    question: Question


@dataclass(frozen=True)
class QuestionAnswered:
    question: Question
    timed_out: bool


@dataclass(frozen=True)
class ModelReplied:
    path: str
    usage: Usage
    reasoning: str = ""


@dataclass(frozen=True)
class ToolCalled:
    path: str
    tool: str
    error: bool
    output: str = ""
    """All of it, also where the model was shown less."""


@dataclass(frozen=True)
class Compacted:
    """So many messages, of about so many tokens, were dropped from a conversation."""

    path: str
    messages: int
    tokens: int


@dataclass(frozen=True)
class LoopDetected:
    path: str


@dataclass(frozen=True)
class Steered:
    path: str
    text: str


# The last three are journal entries: by the time a listener sees one, it is on disk.
Event = (
    RunStarted
    | RunSeen
    | RunLetGo
    | Notice
    | StepStarted
    | StepRetrying
    | BranchStarted
    | BranchEnded
    | QuestionAsked
    | QuestionAnswered
    | ModelReplied
    | ToolCalled
    | Compacted
    | LoopDetected
    | Steered
    | Step
    | Interrupted
    | Ended
)
Listener = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The listener of a run that nobody watches."""
