"""The lines of a journal."""

from typing import Literal

from attractor.record.halt import Halt
from attractor.record.outcome import Outcome, Status
from attractor.record.proposals import Proposal
from attractor.record.stored import Stored, Tagged
from attractor.record.usage import Usage

State = Literal["finished", "waiting", "stopped", "failed"]
CUT_OFF = "It was stopped before it finished."
"""The reason of a visit that met no fault of its own."""


class Pointer(Stored):
    """Finds a directory again without holding its absolute path."""

    relative: str
    """From the run's directory."""
    digest: str
    """Of its absolute path, so that a run that was moved doesn't settle on the wrong directory."""


class Choices(Stored):
    """How a run was asked for. A resume keeps them."""

    model: str | None = None
    only_model: str | None = None
    provider: str | None = None
    worker: str | None = None
    max_usd: float | None = None
    max_minutes: float | None = None
    simulate: bool = False
    review: bool = False
    """It works on a throwaway copy of the commit in the param `head`, without a network."""
    may_run_code: bool = True
    foreign: bool = False
    """Its params hold other people's text, so none may become part of a command's source."""


class Begun(Tagged):
    kind: Literal["begun"] = "begun"
    version: int
    pipeline: str
    params: dict[str, str]
    time: str
    fingerprint: str = ""
    """Of the pinned graph and its files."""
    choices: Choices = Choices.model_construct()
    pointers: dict[str, Pointer] = {}
    commit: str = ""
    """The one that was checked out, for a run that may work in the checkout itself."""
    branch: str = ""
    settings_commit: str = ""
    """The one that its settings and guidance were read from."""


class Resumed(Tagged):
    kind: Literal["resumed"] = "resumed"
    time: str
    params: dict[str, str] = {}
    """Those that were added."""
    choices: Choices
    fresh_budget: bool = False
    """The caps count from here."""
    at: float


class Step(Tagged):
    """A visit to a node that came to an outcome. Resuming reuses it."""

    kind: Literal["step"] = "step"
    path: str
    """Such as `build#1/api/fix#2`: the second visit to `fix`, in branch `api` of the fork `build`."""
    outcome: Outcome
    seconds: float = 0.0
    at: float
    """Seconds that the whole run had worked by then."""
    routing: bool = False
    """The node only steers the walk, and does no work of its own."""


class Interrupted(Tagged):
    """A visit that a fault cut off, or that is waiting for an answer. Resuming runs it again."""

    kind: Literal["interrupted"] = "interrupted"
    path: str
    reason: str
    seconds: float
    at: float
    waiting: bool = False


class Proposed(Tagged):
    """A new proposal, or a new state of the one with the same id."""

    kind: Literal["proposed"] = "proposed"
    path: str
    proposal: Proposal


class Spent(Tagged):
    kind: Literal["spent"] = "spent"
    path: str
    model: str
    usage: Usage
    at: float


class Ended(Tagged):
    kind: Literal["ended"] = "ended"
    state: State
    status: Status
    reason: str
    at: float
    questions: tuple[str, ...] = ()
    """The ids of those that it is waiting on."""
    out_of_budget: bool = False
    halted: Halt | None = None
    """A person asked for this ending."""


Entry = Begun | Resumed | Step | Interrupted | Proposed | Spent | Ended
