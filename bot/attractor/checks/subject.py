"""The change that a run reviews, if it reviews one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from attractor.checks.drift.settings import DriftSettings
from attractor.checks.review.scope import Scope
from attractor.record.faults import Fault
from attractor.workspace.diff import Change
from attractor.workspace.repository import Repository

if TYPE_CHECKING:
    from attractor.checks.playbook.lessons import Lessons


@dataclass(frozen=True)
class Subject:
    reviewed: tuple[Repository, Change] | None = None
    drift: DriftSettings = field(default_factory=DriftSettings)
    scope: Scope = field(default_factory=Scope)
    lessons: "Lessons | None" = None
    """Those of the repository's playbook, if it has one."""

    def lessons_for(self, paths: Iterable[str]) -> str:
        return self.lessons.text_for(paths) if self.lessons else ""

    @property
    def repository(self) -> Repository:
        return self._both[0]

    @property
    def change(self) -> Change:
        return self._both[1]

    @property
    def _both(self) -> tuple[Repository, Change]:
        if self.reviewed is None:
            raise Fault('This run has no change to review. Give the graph a node with type="review.diff".')
        return self.reviewed
