"""Where a replay takes place. The user's repository is only read, and nothing is sent anywhere."""

import shutil
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from attractor.checks.proofs.destination import Place
from attractor.checks.proofs.work import PACKS
from attractor.evaluation.recorded import Recorded
from attractor.evaluation.replaying.pace import Pace
from attractor.record.entries import Proposed
from attractor.record.faults import Fault
from attractor.record.work import Commits, Dossier, Draft, Ground
from attractor.runs.plan import Plan
from attractor.workspace.checkout import Workspace
from attractor.workspace.files import Files
from attractor.workspace.in_place import sandbox_around
from attractor.workspace.repository import Repository
from attractor.workspace.sandbox import clean_environment
from attractor.workspace.snapshot import snapshot
from attractor.workspace.store import NOBODY


def cut_off(environment: Mapping[str, str], repository: Repository | None, scratch: Path) -> dict[str, str]:
    """With these variables git reaches no remote, and keeps new objects out of the repository."""
    kept = {name: value for name, value in environment.items() if not name.startswith("OTEL_")}
    if repository:
        (scratch / "objects").mkdir()
        kept["GIT_OBJECT_DIRECTORY"] = str(scratch / "objects")
        real = str(repository.git_directory / "objects").replace("\\", "\\\\").replace('"', '\\"')
        kept["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{real}"'
    return kept | {"GIT_ALLOW_PROTOCOL": "none"}


async def require(repository: Repository, name: str) -> str:
    if commit := await repository.commit(name):
        return commit
    raise Fault(
        f"The replay needs the commit {name}, and {repository.root} lacks it. "
        "Fetch it, or name another clone with --cwd."
    )


@asynccontextmanager
async def copy_of_commit(
    plan: Plan, repository: Repository, commit: str, branch: str
) -> AsyncIterator[Workspace]:
    """For a run that worked in the checkout itself. It has the branches and tags, and no remote."""
    private = [repository.root, repository.git_directory, plan.directory]
    sandbox = await sandbox_around(repository.root, plan.environment, private) if plan.sandboxed else None
    variables = clean_environment(plan.environment, plan.trusted.settings.env)
    refs = await repository.git.output(
        "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes"
    )
    async with snapshot(repository, commit, variables, sandbox) as workspace:
        own = workspace.files.root / ".git"
        (own / "packed-refs").write_bytes(refs)
        if branch.startswith("refs/heads/") and ".." not in branch:
            (own / branch).parent.mkdir(parents=True, exist_ok=True)
            (own / branch).write_text(f"{commit}\n")
            (own / "HEAD").write_text(f"ref: {branch}\n")
        start = plan.cwd.relative_to(repository.root)
        if (workspace.files.root / start).resolve().is_relative_to(workspace.files.root):
            (workspace.files.root / start).mkdir(parents=True, exist_ok=True)
        await workspace.probe()
        yield replace(workspace, of_commit=False).within(start)


async def copy_of_directory(plan: Plan, original: Path | None, copy: Path) -> Workspace:
    """Outside a repository, nothing says what the files were. Without an original it begins empty."""
    if original:
        shutil.copytree(original, copy, symlinks=True)
    copy.mkdir(exist_ok=True)
    sandbox = await sandbox_around(plan.cwd, plan.environment, [plan.cwd]) if plan.sandboxed else None
    variables = clean_environment(plan.environment, plan.trusted.settings.env)
    workspace = Workspace(Files(copy, plan.cwd if sandbox else copy), variables, sandbox)
    await workspace.probe()
    return workspace


class Nowhere:
    """A destination that keeps no commit. Its base and its branch move when the recorded ones did."""

    author = NOBODY
    reference = ""

    def __init__(
        self, recorded: Recorded, pace: Pace, repository: Repository, directory: Path, base: str | None
    ) -> None:
        work = Dossier.of(recorded.proposals.values())
        self.is_own = bool(work.commits or not work.ground)
        self._recorded = recorded
        self._pace = pace
        self._repository = repository
        self._packs = directory / PACKS
        self._base = base

    async def look(self, ground: Ground | None) -> Place:
        moves = self._moves()
        if ground is None:
            base, tip = self._base or moves[0][1].base, moves[0][1].tip if moves else None
        else:
            base, tip = ground.base, ground.tip
            for step, moved, pushed in moves[1:]:
                if self._pace.is_at_work(step) or self._is_refused_before(step):
                    base, tip = self._base or moved.base, moved.tip if pushed else tip
        for commit in filter(None, (base, tip)):
            await require(self._repository, commit)
        return Place(base, base, tip, await self._repository.merge_base(base, tip) if tip else base)

    async def receive(self, commits: Commits, onto: str | None) -> Commits:
        """A later sitting finds them among the run's packs."""
        wanted = f"{commits.head}\n^{commits.base}\n".encode()
        pack = await self._repository.git.output(
            "pack-objects", "--revs", "--quiet", "--stdout", stdin=wanted
        )
        self._packs.mkdir(exist_ok=True)
        (self._packs / f"{commits.head}.pack").write_bytes(pack)
        return commits

    def _is_refused_before(self, catching_up: str) -> bool:
        """Whether the step at work is an offer that came back, for the move that this step then took in."""
        steps = list(self._recorded.steps.values())
        return any(
            self._pace.is_at_work(offer.path) and offer.outcome.preferred_label == "moved"
            for offer, after in pairwise(steps)
            if after.path == catching_up
        )

    def _moves(self) -> list[tuple[str, Ground, bool]]:
        """Each step that caught up, with the ground that it found, and whether someone had pushed."""
        moves, tip = [], None
        proposed = (entry for entry in self._recorded.entries if isinstance(entry, Proposed))
        for before, entry in pairwise(proposed):
            if isinstance(ground := entry.proposal, Ground):
                if isinstance(before.proposal, Draft) and before.path == entry.path:
                    moves.append((entry.path, ground, ground.tip != tip))
                tip = ground.tip
        return moves
