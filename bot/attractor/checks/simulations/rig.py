"""Runs a model in the sandbox, on a clean tree, in a new process each time."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from attractor.checks.proofs.inquiry import Inquiry
from attractor.checks.proofs.lab import Lab, ended, tail
from attractor.checks.simulations.scenarios import Changes, compared
from attractor.engine.nodes import Visit
from attractor.record.outcome import Outcome, Status
from attractor.record.studies import Scenario, Simulation

LONGEST_SOURCE = 12_000
RUNS = range(10, 10_001)
SEEDS = range(10**15)

_SECONDS = 60


class Broken(Exception):
    """The model gave no figures."""


@dataclass(frozen=True)
class Rig:
    lab: Lab
    tree: str
    study: Simulation

    @classmethod
    async def of(cls, inquiry: Inquiry, study: Simulation) -> "Rig":
        tree, _ = await inquiry.work.candidate()
        return cls(inquiry.lab, tree, study)

    async def baseline(self, backwards: bool = False) -> Scenario:
        """The other order, with another hash seed, shows state that outlives a run and the order of sets."""
        return await self._run({}, backwards)

    async def scenario(self, changes: Changes, baseline: Scenario) -> Scenario:
        seen = await self._run(changes, backwards=False)
        if seen.figures.keys() != baseline.figures.keys():
            raise Broken(f"With {changes} it returns other outputs than in the baseline.")
        return compared(seen, baseline, self.study)

    async def _run(self, changes: Changes, backwards: bool) -> Scenario:
        study = self.study
        variables = {variable.name: variable.value for variable in study.variables} | changes
        asked = {"seed": study.seed, "runs": study.runs, "seconds": _SECONDS, "backwards": backwards}
        harness = Path(__file__).with_name("harness.py").read_text(encoding="utf-8")
        argv = ["python3", "-c", harness, study.source, json.dumps(asked | {"variables": variables})]
        script = f"PYTHONHASHSEED={1 + backwards} {shlex.join(argv)}"
        trial = await self.lab.command(self.tree, "simulation", script)
        if trial.exit_code != 0:
            raise Broken(f"With {variables} it {ended(trial.exit_code)}:\n{tail(trial.output)}")
        try:
            seen = Scenario.model_validate_json(trial.output.rstrip().rpartition("\n")[2])
        except ValidationError:
            raise Broken(f"With {variables} it ended before its runs did:\n{tail(trial.output)}") from None
        return seen.model_copy(update={"changes": changes})


def publish(visit: Visit, study: Simulation, notes: str) -> Outcome:
    study = study.model_copy(update={"concluded": visit.path})
    visit.run.journal.propose(visit.path, study)
    visit.artifacts.store(study.id, study.model_dump(mode="json"))
    return Outcome(status=Status.SUCCESS, notes=notes)
