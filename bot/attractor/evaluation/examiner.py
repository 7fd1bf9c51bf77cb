"""Runs a case's hidden tests, in checkouts that no agent has touched."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from attractor.checks.proofs.comparing import described, listed, ran, state_in
from attractor.checks.proofs.lab import Lab, ended, tail
from attractor.checks.proofs.syncing import catch_up
from attractor.checks.proofs.work import CHANGE, TEST, Work
from attractor.checks.suites.results import Results
from attractor.evaluation.cases import IssueCase
from attractor.evaluation.past import Source, past
from attractor.record.checkpoint import now
from attractor.record.entries import Begun
from attractor.record.faults import Fault
from attractor.record.journal import VERSION, Journal
from attractor.record.secrets import Secrets
from attractor.record.work import Draft
from attractor.runs.own_ref import OwnRef
from attractor.workspace.bench import bench
from attractor.workspace.git import GitError

_LEAST_PATIENCE = 60
_SLOWER = 5


class Unusable(Fault):
    """The tests ran, and showed that this is no fair case."""


@dataclass(frozen=True)
class Key:
    """What an answer is held to."""

    solved: str
    """The tree with the true fix and the hidden tests."""
    files: list[str]
    fail_to_pass: list[str]
    pass_to_pass: list[str]
    red: Results
    """Without the fix."""
    patience: float
    """The seconds after which older code is taken to hang."""


@dataclass(frozen=True)
class Examiner:
    source: Source
    work: Work
    lab: Lab

    @property
    def base(self) -> str:
        return self.work.ground.base

    async def tree_of(self, commit: str) -> str:
        """It goes to a store that no command is shown."""
        tree = await self.source.repository.git.text(
            "rev-parse", f"{await self.source.commit(commit)}^{{tree}}"
        )
        known = await self.work.store.tree(self.base)
        await self.work.store.unpack(await self.source.pack(tree, f"^{known}"))
        return tree

    async def answer(self, case: IssueCase) -> str:
        if case.fix:
            return await self.tree_of(case.fix)
        git = self.work.store.git.with_variables(GIT_INDEX_FILE=str(self.work.bench.directory / "patched"))
        await git.output("read-tree", self.base)
        try:
            for patch in case.patches:
                text = patch.removesuffix("\n") + "\n"
                await git.output(
                    "apply", "--cached", "--whitespace=nowarn", stdin=text.encode(errors="replace")
                )
        except GitError as error:
            raise Unusable(f"Its patch doesn't apply. {error.said}") from None
        return await git.text("write-tree")

    async def hide_tests(self, solved: str) -> tuple[str, list[str]]:
        """Gives the base with that tree's changes to tests, and the files of those which can be run."""
        tests, rest = await self.work.split(self.base, solved)
        if not (tests and rest):
            raise Unusable("It doesn't change both tests and code.")
        tree = await self.work.store.overlay(self.base, tests)
        self._draft(TEST, tree)
        return tree, await self.work.test_files()

    async def red_then_green(self, unsolved: str, solved: str, files: Sequence[str] | None) -> Key:
        await self.lab.prepare()
        began = monotonic()
        green = await self.lab.tests(solved, files)
        patience = _LEAST_PATIENCE + _SLOWER * (monotonic() - began)
        if green.exit_code is None:
            raise Fault(f"With the true fix, the tests did not finish. `{green.command}` {ended(None)}.")
        if not ran(green):
            raise Fault(
                f"With the true fix, no test ran. Check `setup` and `test` in .github/attractor.yml.\n"
                f"{tail(green.output)}"
            )
        red = await self.lab.tests(unsolved, files, patience)
        passing = [name for name, case in green.cases.items() if case.state == "passed"]
        fixed = [name for name in passing if state_in(red, name) not in ("passed", "skipped")]
        if red.exit_code is None:
            raise Unusable("Without the fix, the tests don't finish.")
        if not fixed:
            raise Unusable("No test fails without the fix and passes with it.")
        kept = [name for name in passing if state_in(red, name) == "passed"]
        return Key(solved, list(files or ()), fixed, kept, red, patience)

    async def key(self, case: IssueCase) -> Key:
        """Shows that the case is red before and green after, on this machine and today."""
        solved = await self.answer(case)
        unsolved, files = await self.hide_tests(solved)
        seen = await self.red_then_green(unsolved, solved, self._scope(files))
        wanted = list(case.fail_to_pass)
        # Other harnesses have their own names for some runners' tests.
        if case.patches and not set(wanted) <= set(seen.fail_to_pass):
            wanted = []
        if lacking := sorted(set(wanted) - set(seen.fail_to_pass)):
            raise Unusable(f"Its tests don't go from red to green each time. See {listed(lacking)}.")
        return replace(seen, files=files, fail_to_pass=wanted or seen.fail_to_pass)

    async def objection(self, key: Key, tree: str) -> str:
        """Why this work doesn't resolve the case. Empty if it does."""
        self._draft(CHANGE, tree)
        candidate, _ = await self.work.candidate()
        if candidate == await self.work.tests_tree():
            return (
                "It changed nothing but tests." if tree != await self.work.stack() else "It changed nothing."
            )
        results = await self.lab.tests(candidate, self._scope(key.files))
        if results.exit_code is None:
            return f"The tests {ended(None)}."
        if failing := _not_passed(key.fail_to_pass, results):
            return f"A hidden test doesn't pass: {described(failing, results)}"
        if broken := _not_passed(key.pass_to_pass, results):
            again = await self.lab.tests(candidate, self._scope(key.files))
            if broken := _not_passed(broken, again):
                return f"A test that passed no longer does: {described(broken, again)}"
        # The code under test can reach its runner, and could have it report whatever it likes.
        if key.files and (trouble := (await self.lab.with_canary(candidate, key.files))[1]):
            return "" if (await self.lab.with_canary(key.solved, key.files))[1] else trouble
        return ""

    def _scope(self, files: list[str]) -> list[str] | None:
        return files if files and self.work.settings.regression == "ci" else None

    def _draft(self, name: str, tree: str) -> None:
        self.work.journal.propose("", Draft(id=f"draft:{name}", tree=tree))


def _not_passed(names: list[str], results: Results) -> list[str]:
    return [name for name in names if state_in(results, name) != "passed"]


@asynccontextmanager
async def examining(source: Source, base: str) -> AsyncIterator[Examiner]:
    """The tests run as a pipeline's own proofs do."""
    settings, base = await source.settings_for(base), await source.commit(base)
    async with (
        past(source, base) as repository,
        bench(
            repository, source.environment, settings.env, [], True, settings.services, bool(settings.setup)
        ) as opened,
    ):
        with TemporaryDirectory(prefix="attractor-") as name:
            begun = Begun(version=VERSION, pipeline="examiner", params={}, time=now())
            journal = Journal.create(Path(name), Secrets.of(source.environment, settings.env), begun)
            await opened.station("probe").workspace.probe()
            work = Work(opened, journal, settings, await OwnRef.of(repository, {}), {}, {"red"})
            await work.restore()
            await catch_up(work, "", work.place)
            yield Examiner(source, work, Lab(work))
