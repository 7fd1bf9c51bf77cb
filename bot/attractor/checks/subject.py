"""The change that a run reviews, if it reviews one."""

from dataclasses import dataclass, field

from attractor.checks.drift.settings import DriftSettings
from attractor.checks.review.scope import Scope
from attractor.record.faults import Fault
from attractor.workspace.diff import Change
from attractor.workspace.repository import Repository


@dataclass(frozen=True)
class Subject:
    reviewed: tuple[Repository, Change] | None = None
    drift: DriftSettings = field(default_factory=DriftSettings)
    scope: Scope = field(default_factory=Scope)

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
