"""The branch and the one pull request that propose the playbook's revision."""

from dataclasses import dataclass
from pathlib import Path

from attractor.checks.playbook.document import Playbook
from attractor.checks.proofs.destination import Place
from attractor.checks.proofs.offering import message_of, title_of
from attractor.github.models import Pull
from attractor.jobs.lane.branch import Branch
from attractor.jobs.lane.setting import Setting
from attractor.record.faults import Fault
from attractor.record.work import Commit, Commits
from attractor.workspace.store import Store

BRANCH = "attractor/playbook"
_TITLE = "Revise the playbook"


@dataclass(frozen=True)
class Proposal:
    setting: Setting
    branch: Branch
    store: Store
    place: Place
    pull: Pull | None
    """The open one."""
    tree: str
    """The branch with the base merged in, or the base."""
    base: Playbook
    playbook: Playbook
    """As the branch proposes it now, with whatever maintainers have edited there."""
    conflicted: bool

    @classmethod
    async def find(cls, setting: Setting, last: Pull | None, scratch: Path) -> "Proposal":
        async def nothing() -> None: ...

        branch, path = await Branch.of(setting, 0, None, nothing, BRANCH), setting.trusted.playbook_path
        await branch.clear_the_way(last)
        place, store = await branch.look(None), Store.create(setting.origin.repository, scratch)
        if last and last.state != "open" and place.tip == last.head:  # a dry run has left it there
            place = Place(place.trusted, place.trusted)

        async def playbook_in(tree: str) -> Playbook:
            return Playbook.parse(await store.read(tree, path) or "")

        tree, conflicts = await store.merge(place.fork or place.base, place.base, place.tip or place.base)
        if others := [name for name in conflicts if name != path]:
            raise Fault(f"The branch {BRANCH} conflicts with its base in {others[0]}. Resolve that.")
        base, playbook = await playbook_in(place.base), await playbook_in(tree)
        if conflicts:
            # Lines that are added at the same place conflict, while lessons never do.
            before, after = [await playbook_in(str(commit)) for commit in (place.fork, place.tip)]
            playbook = playbook.without([lesson.id for lesson in after.lacks(before)])
            for lesson in (one for one in before.lacks(after) if one in base.lacks(after)):
                playbook = playbook.adding(lesson)
        pull = last if last and last.state == "open" else None
        return cls(setting, branch, store, place, pull, tree, base, playbook, bool(conflicts))

    @property
    def title(self) -> str:
        return title_of(self.setting.trusted.settings.commits.fix_title, _TITLE, "").strip()

    async def push(self, revised: Playbook) -> None:
        """Adds to the branch, and so never undoes a person's commit. It merges only to change something."""
        store, place, path = self.store, self.place, self.setting.trusted.playbook_path
        onto = place.tip or place.base
        if revised.text == self.playbook.text and not self.conflicted:
            return
        old = await store.read(self.tree, path) or ""
        tree = await store.with_text(self.tree, path, revised.saved_like(old))
        if (changed := set(await store.layer(self.tree, tree))) - {path}:
            raise Fault(f"Only {path} may change, and not {min(changed - {path})}. Nothing was pushed.")
        parents = [onto, *([place.base] if place.tip and place.fork != place.base else [])]
        message = message_of(self.title, self.setting.trusted.settings.commits, self.branch.author)
        head = await store.commit(tree, parents, message, self.branch.author)
        await store.hand_over(head, parents)
        made = (Commit(id=head, title=self.title),)
        commits = Commits(title=self.title, base=place.base, head=head, commits=made, holds="all")
        if await self.branch.receive(commits, place.tip) is None:
            raise Fault(f"Someone has pushed to {BRANCH} meanwhile, so nothing was added. Run learn again.")

    async def publish(self, description: str) -> Pull:
        """Safe to repeat."""
        pulls, pull = self.setting.pulls, self.pull
        if pull is None:
            return await pulls.open(BRANCH, self.branch.base, self.title, description, draft=False)
        return pull if pull.body == description else await pulls.update(pull, body=description)
