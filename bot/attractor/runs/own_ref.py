"""Where commits go on one's own machine: under a ref of the run's, so that no branch or file changes."""

from collections.abc import Mapping
from dataclasses import dataclass

from attractor.checks.proofs.destination import Place
from attractor.record.faults import Fault
from attractor.record.work import Commits, Ground
from attractor.runs.trusted import named_commit
from attractor.workspace.origin import fetch_contents
from attractor.workspace.repository import Repository
from attractor.workspace.store import NOBODY, Author


@dataclass(frozen=True)
class OwnRef:
    repository: Repository
    params: Mapping[str, str]
    """`base` is the commit to work from, by default HEAD. `head` has work that is already begun."""
    author: Author
    reference: str = ""
    is_own: bool = True

    @classmethod
    async def of(cls, repository: Repository, params: Mapping[str, str]) -> "OwnRef":
        name, email = [await repository.git.answer("config", key) for key in ("user.name", "user.email")]
        return cls(repository, params, Author(name, email) if name and email else NOBODY)

    async def look(self, ground: Ground | None) -> Place:
        if ground:
            return Place(ground.base, ground.base, ground.tip, ground.base)
        base, tip = await named_commit(self.repository, self.params.get("base", "HEAD")), None
        if "head" in self.params:
            tip = await named_commit(self.repository, self.params["head"])
            if (fork := await self.repository.merge_base(base, tip)) is None:
                raise Fault(f"{tip[:7]} shares no history here with {base[:7]}. Run `git fetch --unshallow`.")
            base = fork
        await fetch_contents(self.repository.git, *filter(None, (base, tip)))
        return Place(base, base, tip, base)

    async def receive(self, commits: Commits, onto: str | None) -> Commits:
        await self.repository.git.output(
            "update-ref", f"refs/attractor/work/{commits.head[:12]}", commits.head
        )
        return commits
