"""Gives each step the checkout that its node asks for, and keeps what it changes there."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from attractor.checks.proofs.lab import Lab
from attractor.checks.proofs.work import CHANGE, Work
from attractor.engine.nodes import Settle, Visit
from attractor.graph import values
from attractor.graph.model import Node
from attractor.record.outcome import Outcome
from attractor.workspace.bench import Station, Unfit
from attractor.workspace.process import to_the_end

ATTRIBUTES: dict[str, values.Reader] = {"draft": str, "sees": values.names}


class _View(NamedTuple):
    draft: str
    """Where its edits are kept. Empty if they are thrown away."""
    sees: tuple[str, ...]

    @classmethod
    def of(cls, node: Node) -> "_View":
        sees = tuple(values.names(node.attributes.get("sees", "")))
        return cls(node.attributes.get("draft", "" if sees else CHANGE).strip(), sees)


class Drafting:
    """Steps that ask for the same drafts share the checkout. Others wait their turn."""

    def __init__(self, work: Work, lab: Lab, station: Station) -> None:
        self._work = work
        self._lab = lab
        self._station = station
        self._turns = asyncio.Condition()
        self._view: _View | None = None
        self._users = 0
        self._shown = ""
        self._holds: tuple[str, str] | None = None
        """The base and the tree that the checkout is known to hold."""

    async def step(self, visit: Visit, settle: Settle) -> Outcome:
        view = _View.of(visit.node)
        try:
            if visit.node.type == "parallel" or visit.graph.child_file(visit.node):
                # The steps inside take turns of their own.
                async with self._turn(visit, view):
                    pass
                outcome = await settle(visit)
                async with self._turn(visit, view):
                    return outcome
            async with self._turn(visit, view):
                return await settle(visit)
        except Unfit as unfit:
            return Outcome.failure(f"Its changes were not kept. {unfit}")

    @asynccontextmanager
    async def _turn(self, visit: Visit, view: _View) -> AsyncIterator[None]:
        work = self._work
        await self._lab.prepare()
        async with self._turns:
            await self._turns.wait_for(lambda: not self._users or self._view == view)
            wanted = work.ground.base, await work.stack(view.draft, *view.sees)
            if not self._users and self._holds != wanted:
                self._holds = None
                await self._station.show(*wanted)
                self._shown = wanted[1]
            self._view = view
            self._users += 1
        try:
            yield
        except BaseException:
            # What stopped the step counts for more than what is wrong with its changes.
            await asyncio.gather(to_the_end(self._leave(visit, view)), return_exceptions=True)
            raise
        await to_the_end(self._leave(visit, view))

    async def _leave(self, visit: Visit, view: _View) -> None:
        work, store = self._work, self._work.store
        async with self._turns:
            self._users -= 1
            self._turns.notify_all()
            self._holds = None
            if view.draft:
                tree = await store.overlay(self._shown, await self._station.changes())
                beneath = await work.stack(*view.sees)
                await self._refuse_secrets(beneath, tree)
                await work.keep(
                    visit.path, view.draft, await store.layer(beneath, tree), sighted=bool(view.sees)
                )
                self._holds = work.ground.base, tree

    async def _refuse_secrets(self, old: str, new: str) -> None:
        """A change is never rewritten. A value that the repository holds already is no secret."""
        work = self._work
        for secret in work.journal.secrets.found_in(
            await work.store.patch(old, new, "--text", "--unified=0")
        ):
            search = ("grep", "--fixed-strings", "-f", "-", "--files-with-matches", work.ground.base)
            if not await work.store.git.output(*search, stdin=secret.encode(), accept=(0, 1)):
                raise Unfit("They hold the value of a secret variable. Read it from the environment instead.")
