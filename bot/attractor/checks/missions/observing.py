"""Runs a mission's commands on a tree, and says what in them is red."""

from collections.abc import Mapping
from typing import NamedTuple

from attractor.checks.proofs.comparing import fails
from attractor.checks.proofs.lab import Lab, trial
from attractor.checks.proofs.work import Work
from attractor.checks.suites.results import Results
from attractor.record.faults import Fault
from attractor.record.work import Trial

ROLES = ("build", "test", "lint", "format", "done")
_SETTINGS = ("test", "lint", "build")


class Sighting(NamedTuple):
    trial: Trial
    results: Results | None = None
    rewritten: tuple[str, ...] = ()
    """The files that a format command changed."""

    @property
    def failing(self) -> list[str]:
        results = self.results
        return [key for key in results.cases if fails(results, key)] if results else []

    @property
    def is_red(self) -> bool:
        return self.trial.exit_code != 0 or bool(self.rewritten or self.failing)


def given(work: Work, name: str) -> str:
    """A param that the operator wrote. What the bot takes from GitHub never is one."""
    journal = work.journal
    return "" if journal.choices.foreign else journal.params.get(name, "").strip()


def overrides(params: Mapping[str, str]) -> dict[str, str]:
    """The settings that an operator's params replace."""
    return {name: params[name].strip() for name in _SETTINGS if name in params}


async def test_command(lab: Lab) -> str:
    """Empty in a repository that doesn't say how it is tested."""
    await lab.prepare()
    try:
        return (await lab.suite()).command
    except Fault:
        return ""


async def observe(lab: Lab, tree: str, role: str, command: str, kept: bool = False) -> Sighting:
    """`kept` is for the base, whose test results the run keeps to compare with."""
    if role == "test":
        results = await (lab.at_base(None) if kept else lab.tests(tree, None))
        return Sighting(trial(role, results), results)
    if role == "format":
        seen, rewritten = await lab.formatted(tree)
        return Sighting(seen, rewritten=tuple(rewritten))
    return Sighting(await lab.command(tree, role, command, built=role != "build"))
