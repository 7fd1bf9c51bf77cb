"""The proposals of a run that works towards commands, or that writes a pipeline."""

from typing import Literal

from attractor.record.stored import Tagged
from attractor.record.work import Trial


class Mission(Tagged):
    """The commands that define done."""

    kind: Literal["mission"] = "mission"
    id: str = "mission"
    title: str
    commands: dict[str, str]
    """By their roles: build, test, lint, format and done."""
    may_change: tuple[str, ...] = ()
    """Globs for files that judge the work, and that the work may change all the same."""
    route: str = ""
    """For an objective, how it is to be reached."""
    diagnosis: str = ""
    base: str = ""
    """The commit at which code saw them red. Until then they are only proposed."""
    red: tuple[str, ...] = ()
    """The roles of those that failed there."""
    owed: tuple[str, ...] = ()
    """The tests that failed there, and must pass."""
    excused: tuple[str, ...] = ()
    """The roles of those that also fail there for reasons that are not this run's."""
    trials: tuple[Trial, ...] = ()


class Design(Tagged):
    """A pipeline that a model has written."""

    kind: Literal["design"] = "design"
    id: str = "design"
    name: str
    text: str
    model: str = ""
