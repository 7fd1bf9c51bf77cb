"""The checkpoint: a versioned, append-only file of everything that a run has settled."""

import json
import os
from collections import defaultdict
from pathlib import Path
from time import monotonic
from typing import Annotated, Literal, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from attractor.record.faults import Fault
from attractor.record.outcome import Outcome, Status
from attractor.record.proposals import Proposal
from attractor.record.secrets import Secrets
from attractor.record.stored import Tagged
from attractor.record.usage import Usage

FILE_NAME = "journal.jsonl"
VERSION = 1

State = Literal["finished", "waiting", "stopped", "failed"]


class Begun(Tagged):
    kind: Literal["begun"] = "begun"
    version: int
    pipeline: str
    params: dict[str, str]
    time: str


class Step(Tagged):
    """A visit to a node that came to an outcome. Resuming reuses it."""

    kind: Literal["step"] = "step"
    path: str
    """Such as `build#1/api/fix#2`: the second visit to `fix`, in branch `api` of the fork `build`."""
    outcome: Outcome
    seconds: float
    at: float
    """Seconds that the whole run had worked by then."""
    routing: bool = False
    """The node only steers the walk, and does no work of its own."""


class Interrupted(Tagged):
    """A visit that a fault cut off. Resuming runs it again."""

    kind: Literal["interrupted"] = "interrupted"
    path: str
    reason: str
    seconds: float
    at: float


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


Entry = Begun | Step | Interrupted | Proposed | Spent | Ended
E = TypeVar("E", bound=Entry)


class Journal:
    """The file, and what its entries add up to."""

    begun: Begun

    def __init__(self, directory: Path, secrets: Secrets, entries: list[Entry]) -> None:
        self.directory = directory
        self.secrets = secrets
        self.visits: dict[str, Step | Interrupted] = {}
        self.proposals: dict[str, Proposal] = {}
        self.usage = Usage()
        self.usage_by_path: defaultdict[str, Usage] = defaultdict(Usage)
        self.models: dict[str, None] = {}
        self.ended: Ended | None = None
        for entry in entries:
            self._apply(entry)
        worked = max((getattr(entry, "at", 0.0) for entry in entries), default=0.0)
        self._origin = monotonic() - worked
        self._path = directory / FILE_NAME

    @classmethod
    def create(cls, directory: Path, secrets: Secrets, begun: Begun) -> "Journal":
        directory.mkdir(parents=True, exist_ok=True)
        try:
            (directory / FILE_NAME).touch(exist_ok=False)
        except FileExistsError:
            raise Fault(f"{directory} already holds a run. Name a new directory for this one.") from None
        journal = cls(directory, secrets, [])
        journal.append(begun)
        return journal

    @classmethod
    def open(cls, directory: Path, secrets: Secrets) -> "Journal":
        """Opens a run to go on with it. A last line that a crash left unfinished is discarded."""
        path = directory / FILE_NAME
        if not path.is_file():
            raise Fault(f"{directory} holds no run: it has no {FILE_NAME}. Name a run's own directory.")
        whole = b"".join(path.read_bytes().rpartition(b"\n")[:2])
        entries = _parse(path, whole.splitlines())
        os.truncate(path, len(whole))
        return cls(directory, secrets, entries)

    @property
    def seconds(self) -> float:
        """How long the run has worked, over all its resumes."""
        return round(monotonic() - self._origin, 3)

    def append(self, entry: E) -> E:
        """Gives the entry as it now is on disk, so that a run and its resume see the same values."""
        entry, line = self.secrets.scrubbed(entry)
        try:
            with self._path.open("ab") as file:
                file.write(line)
                file.flush()
                os.fsync(file)
        except OSError as error:
            raise Fault(f"The checkpoint could not be written ({error}). Fix that, and try again.") from None
        self._apply(entry)
        return entry

    def propose(self, path: str, proposal: Proposal) -> None:
        self.append(Proposed(path=path, proposal=proposal))

    def step_directory(self, path: str) -> Path:
        """Where one visit keeps its logs."""
        directory = self.directory / "steps" / path
        directory.mkdir(parents=True, exist_ok=True)
        return directory

    def _apply(self, entry: Entry) -> None:
        self.ended = entry if isinstance(entry, Ended) else None
        match entry:
            case Step() | Interrupted():
                self.visits[entry.path] = entry
            case Proposed():
                self.proposals[entry.proposal.id] = entry.proposal
            case Spent():
                self.usage += entry.usage
                self.usage_by_path[entry.path] += entry.usage
                self.models[entry.model] = None
            case Begun():
                self.begun = entry


def _parse(path: Path, lines: list[bytes]) -> list[Entry]:
    def damaged(number: int) -> Fault:
        return Fault(f"{path}:{number}: this checkpoint is damaged. Restore it, or start a new run.")

    try:
        version = json.loads(lines[0])["version"]
    except (ValueError, LookupError, TypeError):
        raise damaged(1) from None
    if version != VERSION:
        raise Fault(f"{path} has format {version}, and this release reads {VERSION}. Upgrade attractor-bot.")
    adapter: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
    entries = []
    for number, line in enumerate(lines, 1):
        try:
            entries.append(adapter.validate_json(line))
        except ValidationError:
            raise damaged(number) from None
    if not isinstance(entries[0], Begun):
        raise damaged(1)
    return entries
