"""Where a run's commits go: a branch that others may push to, or a ref on one's own machine."""

from typing import NamedTuple, Protocol

from attractor.record.work import Commits, Ground
from attractor.workspace.store import Author


class Place(NamedTuple):
    """How things stand there now. Each commit is in the repository."""

    base: str
    trusted: str
    """The commit that the setup command runs on. It holds no edit of an agent's."""
    tip: str | None = None
    fork: str | None = None
    """The merge base of the tip and the base."""


class Destination(Protocol):
    @property
    def author(self) -> Author: ...

    @property
    def reference(self) -> str:
        """What `{issue}` stands for in a commit's title."""

    @property
    def is_own(self) -> bool:
        """Whether it is there for this work, so that unfinished work may go to it."""

    async def look(self, ground: Ground | None) -> Place:
        """Also makes sure that the repository has the base of this ground."""

    async def receive(self, commits: Commits, onto: str | None) -> Commits | None:
        """Gives them as they were stored, with the same trees. None if the tip was no longer `onto`."""
