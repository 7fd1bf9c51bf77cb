"""A proof while it is being made."""

from dataclasses import dataclass, field

from attractor.checks.proofs.comparing import States
from attractor.checks.proofs.lab import Lab, ended
from attractor.checks.proofs.work import Work
from attractor.engine.nodes import Visit
from attractor.record.outcome import Outcome, Status
from attractor.record.work import Check, Proof, Trial


@dataclass
class Inquiry:
    work: Work
    lab: Lab
    visit: Visit
    trials: list[Trial] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    states: States = field(default_factory=dict)
    patch: str = ""

    async def holds(self, check: Check, tree: str, summary: str) -> Outcome:
        await self._record(check, tree, True, summary)
        return Outcome(status=Status.SUCCESS, notes=" ".join([summary, *self.remarks]))

    async def refuted(self, check: Check, tree: str, reason: str, label: str = "") -> Outcome:
        await self._record(check, tree, False, reason)
        return Outcome(status=Status.FAIL, notes="\n".join([reason, *self.remarks]), preferred_label=label)

    async def format(self, draft: str, tree: str) -> str | None:
        """Takes what the format command rewrites in this draft's files. Gives its complaint, if it fails.

        A file that is as the branch has it is left alone, since a person has written or approved it.
        """
        work = self.work
        if not work.settings.format:
            return None
        trial, rewritten = await self.lab.formatted(tree)
        layer, unpushed = await work.layer(draft), await work.store.layer(work.ground.tree, tree)
        if own := {
            path: change
            for path, change in rewritten.items()
            if path in unpushed and path in layer and layer[path].new == change.old
        }:
            await work.keep(self.visit.path, draft, layer, own)
            if trial.exit_code != 0:  # some say by that that they have rewritten a file
                trial, _ = await self.lab.formatted(await work.store.overlay(tree, own))
        return await self.judge(trial)

    async def judge(self, trial: Trial) -> str | None:
        """The complaint of a configured command, unless the base gets one too."""
        self.trials.append(trial)
        if trial.exit_code == 0:
            return None
        base = await self.work.store.tree(self.work.ground.base)
        if (
            await self.lab.command(base, trial.title, trial.command, built=trial.title == "lint")
        ).exit_code != 0:
            self.remarks.append(f"`{trial.title}` fails, and it also fails at the base.")
            return None
        return f"The {trial.title} command, `{trial.command}`, {ended(trial.exit_code)}:\n{trial.output}"

    async def _record(self, check: Check, tree: str, passed: bool, summary: str) -> None:
        proof = Proof(
            id=check,
            tree=tree,
            tests=await self.work.digest(),
            passed=passed,
            summary=summary,
            trials=tuple(self.trials),
            remarks=tuple(self.remarks),
            states=self.states,
            patch=self.patch,
        )
        self.work.journal.propose(self.visit.path, proof)
